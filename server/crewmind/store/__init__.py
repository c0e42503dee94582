"""How anything is stored: the write path, seals, objects and read receipts."""
