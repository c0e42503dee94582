"""Reading other programs' files as memories, alone or in the folder or zip that they were exported in."""
