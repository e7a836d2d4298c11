"""The inputs of the baseline systems, and the conversions to and from Rasa's formats."""

import pytest

from benchmarks.baselines import diet
from benchmarks.baselines.shapes import Job, build_jobs, resize_jobs
from deixis.core.dataset import Dataset
from deixis.core.tokenization import split_words
from tests.support.examples import build_example


def test_build_jobs_counts_the_symbols_of_the_flat_target_format():
    example = build_example("PLAY", "play [Björk](ARTIST) in the kitchen")
    assert build_jobs([example]) == [Job(example.text, symbol_count=4)]  # PLAY ARTIST( Björk )ARTIST


@pytest.mark.parametrize("word_count", [3, 60])
def test_resize_jobs_truncates_or_joins_texts_to_word_count(word_count):
    jobs = resize_jobs([Job("lights off", 2), Job("what's the time now", 6)], word_count, job_count=3)
    assert [len(split_words(job.text)) for job in jobs] == [word_count] * 3


def test_rasa_conversion_round_trips_a_retrieval_intent():
    example = build_example("faq/menu", "is the [margherita](pizza) vegan")
    [message] = diet.to_rasa_json(Dataset([example]))["rasa_nlu_data"]["common_examples"]
    assert "/" not in message["intent"]
    parse = diet.from_rasa_message(message | {"intent": {"name": message["intent"], "confidence": 1.0}})
    assert parse.frame == example.frame


def test_diet_worker_scripts_exist():
    assert diet.PARSING_WORKER.is_file()
    assert diet.TRAINING_WORKER.is_file()
