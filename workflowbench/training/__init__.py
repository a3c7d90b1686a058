"""Trainers, their configs and program search."""
