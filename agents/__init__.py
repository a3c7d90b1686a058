"""Agents that play the environments."""
