"""Suites and training presets, as YAML."""
