"""Checking a program on its syntax tree, and repairing small mistakes."""
