"""Running a workflow: its state, its journal, and who chooses the next call."""
