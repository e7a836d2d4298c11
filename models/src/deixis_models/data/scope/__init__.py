"""English augmentation on both sides of a model's scope: hard negatives, and terse or unusual commands."""
