"""Benchmarking language models and other text agents."""
