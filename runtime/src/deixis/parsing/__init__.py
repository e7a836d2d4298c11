"""The `Parser` facade: option validation and postprocessing around an inference engine."""
