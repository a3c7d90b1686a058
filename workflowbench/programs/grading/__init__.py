"""From an answer to a reward."""
