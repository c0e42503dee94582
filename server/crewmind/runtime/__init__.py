"""What a running process has: its settings, home, logs, metrics and load."""
