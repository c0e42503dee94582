"""Signed bundles of records, which someone outside can check with a public key alone."""
