"""Repairs that need no model. Each turns the findings of one symptom into new code."""
