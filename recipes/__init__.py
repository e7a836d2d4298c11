"""The commands that produce the weights in this repository, from public data."""
