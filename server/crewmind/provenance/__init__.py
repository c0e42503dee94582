"""Where a belief came from and what rests on it: promotion, revision, retraction, erasure and audit."""
