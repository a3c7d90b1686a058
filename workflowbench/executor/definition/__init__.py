"""The workflow format, and checking a workflow and its outputs against it."""
