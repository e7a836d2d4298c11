"""In-graph counterparts of `deixis.decoding`."""
