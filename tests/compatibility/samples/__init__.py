"""A backup in each released format, with what it must hold. Their keys open nothing else."""
