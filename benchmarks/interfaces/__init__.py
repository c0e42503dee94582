"""Times each feature through each interface, on a small store and on one ten times larger, against floors."""
