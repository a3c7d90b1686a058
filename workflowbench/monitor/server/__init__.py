"""The monitoring server: its store, its HTTP API and its dashboard. Needs the `monitor` extra."""
