"""Playing a suite's episodes into a benchmark folder, and replaying them."""
