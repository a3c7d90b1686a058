"""The simulator in words: prompts, calls and their results."""
