"""The values of `Parse.reason`. Programs compare against these strings, so they must not change."""

NO_WORDS = "the text has no words"
INVALID_UTF8 = "the text is not valid UTF-8"
TOO_LONG = "the text is too long"
OUT_OF_SCOPE = "the text is out of scope"
TOO_COMPLEX = "the text is too complex"
INTENT_NOT_ALLOWED = "the intent is not among those allowed"
LOW_CONFIDENCE = "the confidence is below the threshold"
NEGATED = "the command is negated"
RETRACTED = "the command is retracted"
REPORTED = "the command is only mentioned"
HAS_EXCLUSION = "the command has an exclusion"
UNKNOWN_VALUE = "a slot's value is not in its list"

SPEECH_ACT_REASONS = NEGATED, RETRACTED, REPORTED, HAS_EXCLUSION  # for each `SpeechAct` after COMMAND

# The additional values of `DispatchResult.reason`.
NO_HANDLER = "the intent has no handler"
UNHANDLED_SLOT = "the handler has no parameter for a slot"
MISSING_ARGUMENT = "an argument is missing"
AMBIGUOUS_ARGUMENT = "an argument is ambiguous"
INVALID_ARGUMENT = "an argument does not resolve to its type"
