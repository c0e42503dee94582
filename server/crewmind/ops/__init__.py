"""Running a server: backups, restores, compaction and a change of embedding model."""
