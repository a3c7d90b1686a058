"""The backends that answer a model's calls."""
