"""Measure how much an agent loses when its plan is wrong and its tools fail."""

__version__ = "0.1.0"
