"""The whole of what a server stores: backing it up, restoring it and compacting it."""
