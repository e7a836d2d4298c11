"""The benchmark of spontaneous speech and of rejection."""
