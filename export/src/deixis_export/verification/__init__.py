"""Parity checks between torch and the exported graphs."""
