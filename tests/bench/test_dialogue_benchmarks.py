from benchmarks import assistant_tables, dialogue
from deixis import Context, Frame, Parse, Slot
from deixis.core.dataset import Example
from deixis_models.data import dialogue as training_dialogue

TEXT = "weather in Oslo"
FRAME = Frame("GET_WEATHER", (Slot.from_spans(TEXT, "LOCATION", [(11, 15)]),))


class ConstantParser:
    def parse(self, text, context):
        return Parse(text, FRAME, 0.9)


def test_dialogue_wording_is_held_out_from_training():
    wording = {*dialogue.ANSWER_TEMPLATES, *dialogue.FOLLOW_UP_TEMPLATES, *dialogue.DISMISSALS}
    trained = training_dialogue._ANSWER_TEMPLATES + training_dialogue._FOLLOW_UP_TEMPLATES
    assert wording.intersection(trained + training_dialogue._DISMISSALS) == {"{}"}


def test_dialogue_turns_are_scored_against_their_slot():
    turns = dialogue.build_turns([Example(TEXT, FRAME)], 5)
    assert [turn.context for turn in turns["answer"]] == [Context("GET_WEATHER", "LOCATION")]
    kinds = {kind: dialogue.measure_turns(ConstantParser(), kind_turns) for kind, kind_turns in turns.items()}
    assert (kinds["answer"]["exact_match"], kinds["dismissal"]["confident_wrong"]) == (100, 100)
    assert "| Follow-up" in assistant_tables.render_dialogue_table({"kinds": kinds})


def test_transcripts_are_scored_without_case_and_punctuation(home_parser):
    from benchmarks import assistant_tables, transcripts

    text = "turn on the kitchen light"
    n_best = [("Turn off the kitchen light.", -1.0), ("Turn on the Kitchen light.", -1.1), (text, -1.2)]
    inputs = transcripts.measure_transcripts(home_parser, [Example(text, home_parser.parse(text).frame)], [n_best])
    assert [scores["exact_match"] for scores in inputs.values()] == [100, 0, 100, 100]
    assert "| `parse_transcripts`" in assistant_tables.render_transcript_table({"inputs": inputs})
