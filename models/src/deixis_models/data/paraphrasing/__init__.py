"""Rule-based paraphrases of the English utterances of templates."""
