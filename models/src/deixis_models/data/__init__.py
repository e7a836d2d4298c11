"""Training samples, augmentation and batching."""
