"""Repairs that need no model. Each takes a program and the findings of one sign, and gives code."""
