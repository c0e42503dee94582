"""The memory tools that a model calls, defined once for function calling and for MCP."""
