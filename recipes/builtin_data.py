"""Write the built-in model's training examples beyond TOPv2 to OUTPUT.

They are a teacher's parses of other datasets' wording of TOPv2's intents, samples of `builtin-templates.txt`, and
out-of-scope examples from other domains.
TEACHER is a bundle of TOPv2, or the file of parses that `recipes.base_encoders` wrote.
"""

import json
import math
import random
import re
from dataclasses import replace
from pathlib import Path

import click

import deixis
from benchmarks.speech.cases import load_dev_set
from deixis import formats
from deixis.core.dataset import Dataset, Example
from deixis_models.data.samples import split_pieces
from deixis_models.pretraining.tasks import Task
from recipes.builtin_templates import generate_examples, load_value_pools
from recipes.sources import LABELED_PATHS, normalize_text, read_assistant_text

MIN_TEACHER_PROBABILITY = 0.6
RECOMBINED_COUNT = 60000

# For an intent of MASSIVE, CLINC150 or SGD, the TOPv2 intents that the teacher may give its utterances.
EQUIVALENT_INTENTS = {
    **dict.fromkeys(["weather_query", "weather", "GetWeather"], "GET_WEATHER GET_SUNRISE GET_SUNSET"),
    **dict.fromkeys(["play_music", "PlaySong", "PlayMedia"], "PLAY_MUSIC REPLAY_MUSIC LOOP_MUSIC START_SHUFFLE_MUSIC"),
    **dict.fromkeys(["transport_traffic", "traffic"], "GET_INFO_TRAFFIC GET_INFO_ROAD_CONDITION"),
    **dict.fromkeys(["alarm", "alarm_set"], "CREATE_ALARM"),
    **dict.fromkeys(["reminder_update", "calendar_set"], "CREATE_REMINDER"),
    "alarm_query": "GET_ALARM",
    "alarm_remove": "DELETE_ALARM",
    "timer": "CREATE_TIMER",
    "reminder": "GET_REMINDER",
    "text": "SEND_MESSAGE",
    "directions": "GET_DIRECTIONS",
    "distance": "GET_DISTANCE GET_ESTIMATED_DURATION",
    "next_song": "SKIP_TRACK_MUSIC",
    "update_playlist": "ADD_TO_PLAYLIST_MUSIC",
    "music_likeness": "LIKE_MUSIC ADD_TO_PLAYLIST_MUSIC",
    "recommendation_events": "GET_EVENT",
}
OTHER_CLINC_DOMAINS = "banking", "credit_cards", "kitchen_and_dining", "travel", "work", "small_talk"
OTHER_INTENT_PREFIXES = (
    *("iot_", "cooking_", "lists_", "qa_", "takeaway_", "social_", "news_", "general_joke", "play_game"),
    *("transport_taxi", "transport_ticket", "smart_home", "shopping_list", "order", "make_call", "calculator"),
    *("definition", "spelling", "flip_coin", "roll_dice", "find_phone", "measurement_", "tire_", "oil_", "uber"),
)
# A text of another domain with one of these may be in TOPv2's scope, as "remind me to buy bread" is.
IN_SCOPE_WORDING = re.compile(
    r"\b(?:remind|alarm|timer|weather|forecast|play ?list|songs?\b|music|traffic|road|route|directions|messag|text\b"
    r"|events?\b|concert|festival|happening|going on|(?:things|what) to do|how far|distance)",
    re.IGNORECASE,
)


def read_other_datasets(data_directory: Path) -> dict[str, str]:
    """Return the intent of each text in the training splits of MASSIVE, CLINC150 and SGD, by normalized text."""
    paths = [data_directory / LABELED_PATHS[name] for name in ("massive", "clinc150")]
    examples = [example for path in paths for example in formats.read(path, split="train").examples]
    pairs = [(example.text, example.frame.intent) for example in examples if example.frame]
    pairs += [(row["text"], row["intent"]) for row in read_assistant_text(data_directory, "sgd") if row["intent"]]
    return {"".join(split_pieces(text)).strip(): intent for text, intent in pairs}


def list_texts_to_label(data_directory: Path, topv2: Task, scale: float) -> list[str]:
    """Return other datasets' texts of TOPv2's intents, and recombinations that are in no split of TOPv2."""
    samples = topv2.draw_unlabeled_samples(round(scale * RECOMBINED_COUNT), random.Random(0), max_edit_count=0)
    texts = [text for text, intent in read_other_datasets(data_directory).items() if intent in EQUIVALENT_INTENTS]
    texts += ["".join(sample.pieces).strip() for sample in samples]
    known_keys = _read_topv2_keys(data_directory)
    return [text for text in dict.fromkeys(texts) if normalize_text(text) not in known_keys]


def sample_templates(data_directory: Path) -> list[Example]:
    """Return the distinct samples of `builtin-templates.txt` that are not in TOPv2 or the speech dev set."""
    topv2_examples = formats.read(data_directory / LABELED_PATHS["topv2"], split="train").examples
    examples = generate_examples(load_value_pools(data_directory, topv2_examples), topv2_examples, random.Random(0))
    examples_by_key = {normalize_text(example.text): example for example in examples}
    known_keys = _read_topv2_keys(data_directory) | {normalize_text(case.text) for case in load_dev_set()}
    return [example for key, example in examples_by_key.items() if key not in known_keys]


def _read_topv2_keys(data_directory: Path) -> set[str]:
    return {normalize_text(example.text) for example in formats.read(data_directory / LABELED_PATHS["topv2"]).examples}


def read_teacher_labels(teacher: Path, intents: dict[str, str]) -> list[Example]:
    """Read a file of parses, or parse the texts of `EQUIVALENT_INTENTS` with a bundle that declines none of them."""
    if teacher.is_file():
        return formats.read(teacher).examples
    bundle = deixis.load(teacher).bundle
    calibration = replace(bundle.calibration, scope_thresholds=(-math.inf, -math.inf))
    texts = [text for text, intent in intents.items() if intent in EQUIVALENT_INTENTS]
    parses = deixis.Parser(replace(bundle, calibration=calibration)).parse_batch(
        texts, threshold=MIN_TEACHER_PROBABILITY
    )
    return [Example(parse.text, parse.frame) for parse in parses]


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("teacher", type=click.Path(exists=True, path_type=Path))
@click.argument("output_path", metavar="OUTPUT", type=click.Path(dir_okay=False, path_type=Path))
def main(data_directory: Path, teacher: Path, output_path: Path) -> None:
    """A teacher's parse of another dataset's text is kept only if it agrees with that dataset's intent."""
    intents = read_other_datasets(data_directory)
    examples = [
        example
        for example in read_teacher_labels(teacher, intents)
        if example.frame
        and (
            example.text not in intents
            or example.frame.intent in EQUIVALENT_INTENTS.get(intents[example.text], "").split()
        )
    ]
    domains = json.loads((data_directory / "clinc150" / "domains.json").read_bytes())
    # CLINC150's travel suggestions ask for things to do in a city, which is GET_EVENT in TOPv2.
    other_intents = {intent for domain in OTHER_CLINC_DOMAINS for intent in domains[domain]} - {"travel_suggestion"}
    examples += [
        Example(text, None)
        for text, intent in intents.items()
        if (intent in other_intents or intent.startswith(OTHER_INTENT_PREFIXES)) and not IN_SCOPE_WORDING.search(text)
    ]
    examples += sample_templates(data_directory)
    formats.write(Dataset(examples), output_path)


if __name__ == "__main__":
    main()
