"""Benchmarking agents that play in words."""
