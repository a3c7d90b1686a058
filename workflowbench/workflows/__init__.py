"""Tasks, plans and flaws."""
