"""A Chainlit assistant that remembers each of its users across threads."""
