"""The measurement library of `deixis bench`: latency, per-stage time, cold start, memory and exact match."""
