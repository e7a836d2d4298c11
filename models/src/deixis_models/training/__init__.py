"""Losses, training loops, and the pipeline that `deixis.training` calls."""
