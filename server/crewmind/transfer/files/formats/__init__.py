"""A reader for each format. One of JSON has a `NAME`, `recognises` one of its records, and can `read` a file."""
