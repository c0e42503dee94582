"""The gate into a space: what supports a claim, and whether the space's policy accepts that."""
