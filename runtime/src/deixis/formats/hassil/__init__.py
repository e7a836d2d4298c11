"""Home Assistant's templates and tests: the OHF-Voice/intents repository, `custom_sentences` and the package's JSON."""
