"""Withdraws again, in a database that has just been restored, all that the ledger lists."""
