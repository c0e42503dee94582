"""What can be read from text without a model: index terms, passages, entities and dates."""
