"""Facts in the API: retracting, correcting or forgetting one, and leaving the rest of its memory."""
