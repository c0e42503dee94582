"""What every package builds on: settings, errors, limits, checks of input, logs, metrics and the worker loop."""
