"""Real tools: functions, plugins and MCP servers, and how their calls fail."""
