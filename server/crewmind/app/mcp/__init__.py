"""The MCP edge. Its tools are the client's, so they reach memory through the GraphQL API like any other caller."""

from crewmind.app.mcp.endpoint import McpEndpoint

__all__ = ["McpEndpoint"]
