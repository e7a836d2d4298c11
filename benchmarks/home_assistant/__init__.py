"""A model of Home Assistant's templates, beside Home Assistant's own matchers."""
