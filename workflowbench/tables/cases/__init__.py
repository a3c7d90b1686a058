"""Programs to repair: built-in ones with injected faults, and a model's own."""
