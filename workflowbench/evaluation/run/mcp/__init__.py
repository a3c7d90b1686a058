"""Serving a suite to an agent over MCP."""
