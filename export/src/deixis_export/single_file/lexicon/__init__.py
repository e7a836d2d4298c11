"""In-graph counterparts of `deixis.lexicon` and of the steps of `deixis.parsing` that use it."""
