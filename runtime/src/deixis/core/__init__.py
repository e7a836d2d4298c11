"""Data types, errors, options, tokenization and storage."""
