"""torch modules. Their attribute names are the tensor keys of stored checkpoints."""
