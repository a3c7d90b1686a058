"""The simulator behind every workflow environment."""
