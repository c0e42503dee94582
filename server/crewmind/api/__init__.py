"""The GraphQL edge. A resolver converts its input, calls one service and converts the result."""
