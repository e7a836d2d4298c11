"""Pretraining of base encoders: pruning, and distillation from a general and a task teacher."""
