"""The one gate into a common space: what supports a claim, and whether the space's policy accepts that."""
