"""Moving a subject, a space or a crew between servers as JSON Lines."""
