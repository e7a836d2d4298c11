"""Loading a pretrained encoder, and adapting it to the training data."""
