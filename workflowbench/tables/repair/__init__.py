"""The repair loop: attempts, strategies, the choice among them, and its reward."""
