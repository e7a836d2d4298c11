"""In-graph tokenization."""
