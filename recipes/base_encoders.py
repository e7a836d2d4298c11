"""Pretrain the base encoders.

DATA is the directory of public datasets, and WORDNET has WordNet 3.0's data.* files. WORK stores the state from which
an interrupted run resumes. It receives the encoders and, with a task teacher, its labels for `recipes.builtin_data`.
"""

import logging
from dataclasses import replace
from pathlib import Path

import click

from deixis import formats
from deixis.core.dataset import Dataset
from deixis_models.pretraining.pipeline import Pretraining
from deixis_models.pretraining.settings import Settings, Student
from recipes.builtin_data import MIN_TEACHER_PROBABILITY, list_texts_to_label
from recipes.sources import load_task_sources, load_text_sources

STUDENTS = {
    "base-fast": Student("intfloat/e5-small-v2", 4, heads=6, feed_forward=320, weights_per_byte=3, learning_rate=2e-3),
    "base-accurate": Student(
        "intfloat/e5-small-v2", 6, heads=6, feed_forward=448, weights_per_byte=3, learning_rate=1.6e-3
    ),
    "base-tiny": Student(
        "google/bert_uncased_L-2_H-128_A-2", 3, heads=2, feed_forward=384, weights_per_byte=2, learning_rate=4e-3
    ),
}
SETTINGS = {
    "cpu": Settings(
        "intfloat/e5-small-v2",
        teacher_steps=0,
        student_steps=2100,
        batch_tokens=2560,
        checkpoint_steps=300,
        batch_repeats=3,
    ),
    "cuda": Settings(
        "intfloat/e5-base-v2", teacher_steps=2000, student_steps=4000, batch_tokens=16384, checkpoint_steps=1000
    ),
}
SAMPLE_SCALES = {"cpu": 0.1, "cuda": 0.7}  # multiply the sample counts in `recipes.sources`

_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=_DIRECTORY)
@click.argument("wordnet_directory", metavar="WORDNET", type=_DIRECTORY)
@click.argument("work_directory", metavar="WORK", type=click.Path(file_okay=False, path_type=Path))
@click.option("--device", type=click.Choice(list(SETTINGS)), default="cpu", help="Also selects the default settings.")
@click.option("--source", help="The model that base-fast starts from, such as the result of an earlier run.")
@click.option("--teacher", help="A model with BERT's uncased vocabulary.")
@click.option("--teacher-steps", type=click.IntRange(0))
@click.option("--student-steps", type=click.IntRange(1))
@click.option("--batch-tokens", type=click.IntRange(128))
@click.option("--checkpoint-steps", type=click.IntRange(1), help="The number of steps between saves.")
def main(
    data_directory: Path,
    wordnet_directory: Path,
    work_directory: Path,
    device: str,
    source: str | None,
    **options: int | None,
) -> None:
    """Options that are not given keep the values of `SETTINGS`."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("deixis").setLevel(logging.INFO)
    settings = replace(SETTINGS[device], **{name: value for name, value in options.items() if value is not None})  # type: ignore[arg-type]
    scale = SAMPLE_SCALES[device]
    # A CPU run is too short for most rows of the word table to get enough updates.
    students = {name: replace(student, trains_word_table=device == "cuda") for name, student in STUDENTS.items()}
    if source:
        students["base-fast"] = replace(students["base-fast"], encoder=source)
    task_sources = load_task_sources(data_directory, wordnet_directory, scale, scale if settings.teacher_steps else 0)
    pretraining = Pretraining(task_sources, settings, work_directory, device)
    if settings.teacher_steps:
        pretraining.train_teacher()
        labels = pretraining.label_texts(
            "topv2", list_texts_to_label(data_directory, pretraining.tasks["topv2"], scale)
        )
        examples = [example for example, probability in labels if probability >= MIN_TEACHER_PROBABILITY]
        formats.write(Dataset(examples), work_directory / "teacher-labels.jsonl")
    text_sources = load_text_sources(data_directory, wordnet_directory, scale)
    pretraining.train_students(students, text_sources, work_directory)


if __name__ == "__main__":
    main()
