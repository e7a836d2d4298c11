"""Parameters that are fitted on the dev set."""
