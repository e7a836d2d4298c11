"""The stages of pretraining: the corpus, the task teacher, and the students. Each resumes from the work directory."""

import logging
import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from accelerate.utils import set_seed
from torch import nn

from deixis.core.dataset import Example
from deixis.core.errors import OptionError
from deixis.core.limits import MAX_TOKENS
from deixis.core.storage import write_file_atomically
from deixis_models.data.samples import Sample, split_pieces
from deixis_models.data.workers import map_in_workers
from deixis_models.fingerprint import compute_fingerprint
from deixis_models.networks.encoder import Encoder
from deixis_models.pretrained.base_encoder import BaseEncoder
from deixis_models.pretrained.compression import rebuild_word_table
from deixis_models.pretrained.loading import load_encoder, load_tokenizer
from deixis_models.pretrained.pruning import prune_encoder, sample_calibration_batches
from deixis_models.pretrained.tokenizer_adaptation import list_single_token_words, trim_vocabulary
from deixis_models.pretraining.corpus import NO_TASK, Corpus, Shard, encode_shard, is_encodable
from deixis_models.pretraining.distillation import DistillationLoss, Targets, Teachers
from deixis_models.pretraining.multi_task import EVALUATION_TOKEN_COUNT, MultiTaskNetwork
from deixis_models.pretraining.optimizer import MuonAdamW
from deixis_models.pretraining.settings import Settings, Student, TaskSource, TextSource
from deixis_models.pretraining.tasks import Task
from deixis_models.training.trainer import Schedule, Trainer, create_accelerator

logger = logging.getLogger("deixis")

SHARD_SIZE = 25000
TEACHER_RATE, TEACHER_HEAD_RATE, TEACHER_DROPOUT = 1e-4, 1e-3, 0.1
HEAD_RATE_FACTOR, WORD_TABLE_RATE_FACTOR = 2.0, 0.4
CALIBRATION_BATCH_COUNT = 8


class Pretraining:
    """A run over `task_sources`. If there is a task teacher, call `train_teacher` before the other methods."""

    def __init__(
        self, task_sources: Mapping[str, TaskSource], settings: Settings, work_directory: Path, device: str = "auto"
    ) -> None:
        self._settings, self._work_directory = settings, work_directory
        self._tokenizer = load_tokenizer(settings.teacher)
        self._words = [word for word in list_single_token_words(self._tokenizer) if word.isascii()]
        self._worker_count = torch.get_num_threads()
        sources = list(task_sources.values())
        tasks = map_in_workers(lambda s: Task(s.train, s.dev, self._words), sources, self._worker_count)
        self.tasks = dict(zip(task_sources, tasks, strict=True))
        self._labeled_shards = self._draw_shards([source.labeled_count for source in sources], is_labeled=True)
        self._unlabeled_shards = self._draw_shards([source.unlabeled_count for source in sources], is_labeled=False)
        self._source_sizes = {
            name: [len(source.train), source.labeled_count, source.unlabeled_count]
            for name, source in task_sources.items()
        }
        self._accelerator = create_accelerator(device)
        self._dev_corpora = {
            name: self._build_corpus([encode_shard(task.dev_samples, self._tokenizer, index, task)])
            for index, (name, task) in enumerate(self.tasks.items())
            if task.dev_samples
        }
        self._teacher: MultiTaskNetwork | None = None

    def train_teacher(self) -> None:
        """Fine-tune the teacher on every task."""
        settings = self._settings
        set_seed(0)
        pretrained = load_encoder(settings.teacher, MAX_TOKENS)
        encoder = Encoder(pretrained.shape, TEACHER_DROPOUT)
        encoder.load_state_dict(pretrained.state_dict())
        encoder.words.requires_grad_(False)
        encoder.positions.requires_grad_(False)
        self._teacher = teacher = self._add_heads(encoder)
        groups = [
            {"params": [*encoder.norm.parameters(), *encoder.layers.parameters()], "lr": TEACHER_RATE},
            {
                "params": [*teacher.draft_heads.parameters(), *teacher.speech_heads.parameters()],
                "lr": TEACHER_HEAD_RATE,
            },
        ]
        corpus = self._build_corpus(self._labeled_shards)
        self._run_stage(
            "teacher",
            [self._source_sizes, settings.teacher, settings.batch_tokens],
            teacher,
            groups,
            settings.teacher_steps,
            lambda step_count: (corpus.draw_batch(settings.batch_tokens // 2) for _ in range(step_count)),
            {"teacher": teacher},
        )

    @torch.no_grad()
    def label_texts(self, task_name: str, texts: Sequence[str]) -> Iterator[tuple[Example, float]]:
        """Yield the teacher's parse under `task_name` and its probability, for each text that has a parse."""
        assert self._teacher
        task, task_index = self.tasks[task_name], list(self.tasks).index(task_name)
        samples = [sample for text in texts if is_encodable(sample := Sample(split_pieces(text), ()), self._tokenizer)]
        corpus = self._build_corpus([encode_shard(samples, self._tokenizer, task_index, None)])
        for rows, batch in corpus.iterate_batches(EVALUATION_TOKEN_COUNT):
            for row, (root, chain_ids, depths, probability) in zip(
                rows.tolist(), self._teacher.predict_drafts(batch), strict=True
            ):
                if example := task.decode_draft(samples[row], root, chain_ids, depths):
                    yield example, probability

    def train_students(
        self, students: Mapping[str, Student], text_sources: Mapping[str, TextSource], output_directory: Path
    ) -> None:
        """Distill the teachers into `students`, and save each as a base encoder under its name."""
        settings, device = self._settings, self._accelerator.device
        set_seed(0)
        text_shards = [shard for source in text_sources.values() for shard in self._encode_texts(source)]
        corpus = self._build_corpus([*self._labeled_shards, *self._unlabeled_shards, *text_shards])
        networks = {name: self._create_student(student).to(device) for name, student in students.items()}
        dtype = torch.bfloat16 if self._accelerator.mixed_precision == "bf16" else torch.float32
        general_teacher = load_encoder(settings.teacher, MAX_TOKENS).to(device, dtype)
        word_ids = torch.tensor([self._tokenizer.encode_word(word)[0] for word in self._words], device=device)
        calibration_batches = [corpus.draw_batch(settings.batch_tokens) for _ in range(CALIBRATION_BATCH_COUNT)]
        teachers = Teachers(general_teacher, self._teacher and self._teacher.to(dtype), word_ids, calibration_batches)
        loss = DistillationLoss(list(networks.values()), [*map(teachers.compute_targets, calibration_batches)])
        groups = [
            group
            for student, network, regressors in zip(students.values(), networks.values(), loss.regressors, strict=True)
            for group in _group_parameters(network, regressors, student.learning_rate)
        ]

        def iterate_targets(step_count: int) -> Iterator[Targets]:
            stored_targets = []
            for _ in range(math.ceil(step_count / settings.batch_repeats)):
                yield (targets := teachers.compute_targets(corpus.draw_batch(settings.batch_tokens)))
                if settings.batch_repeats > 1:
                    stored_targets.append(targets)
            for _ in range(settings.batch_repeats - 1):
                yield from random.sample(stored_targets, len(stored_targets))

        text_sizes = {name: [len(texts), sample_count] for name, (texts, sample_count) in text_sources.items()}
        description = {"settings": asdict(settings), "tasks": self._source_sizes, "texts": text_sizes}
        self._run_stage(
            "students",
            [description, {name: asdict(student) for name, student in students.items()}],
            loss,
            groups,
            settings.student_steps,
            iterate_targets,
            networks,
        )
        for name, network in networks.items():
            training = description | {"student": asdict(students[name]), "dev": self._score_network(network)}
            self._build_base_encoder(network.cpu(), students[name], training).save(output_directory / name)

    def _draw_shards(self, sample_counts: Sequence[int], is_labeled: bool) -> list[Shard]:
        tasks = list(self.tasks.values())

        def draw_shard(job: tuple[int, int]) -> Shard:
            index, start = job
            task, rng = tasks[index], random.Random(f"{index} {start} {is_labeled}")
            draw_samples = task.draw_labeled_samples if is_labeled else task.draw_unlabeled_samples
            samples = draw_samples(min(SHARD_SIZE, sample_counts[index] - start), rng)
            return encode_shard(samples, self._tokenizer, index, task if is_labeled else None)

        logger.info("Drawing %d %s samples", sum(sample_counts), "labeled" if is_labeled else "unlabeled")
        jobs = [(index, start) for index, count in enumerate(sample_counts) for start in range(0, count, SHARD_SIZE)]
        return list(map_in_workers(draw_shard, jobs, self._worker_count))

    def _encode_texts(self, source: TextSource) -> list[Shard]:
        repeat_count, remainder = divmod(source.sample_count, len(source.texts))
        texts = [*source.texts] * repeat_count + random.sample(source.texts, remainder)

        def encode_chunk(start: int) -> Shard:
            samples = (Sample(split_pieces(text), ()) for text in texts[start : start + SHARD_SIZE])
            return encode_shard(samples, self._tokenizer, NO_TASK, None)

        return list(map_in_workers(encode_chunk, range(0, len(texts), SHARD_SIZE), self._worker_count))

    def _build_corpus(self, shards: Sequence[Shard]) -> Corpus:
        return Corpus(shards, self._accelerator.device)

    def _add_heads(self, encoder: Encoder) -> MultiTaskNetwork:
        return MultiTaskNetwork(encoder, [task.class_counts for task in self.tasks.values()])

    def _create_student(self, student: Student) -> MultiTaskNetwork:
        if load_tokenizer(student.encoder).tokenizer.get_vocab() != self._tokenizer.tokenizer.get_vocab():
            raise OptionError(f"student {student.encoder} must have the vocabulary of teacher {self._settings.teacher}")
        encoder = load_encoder(student.encoder, MAX_TOKENS, student.layers)
        utterances = [self._tokenizer(s.get_words()).ids for task in self.tasks.values() for s in task.samples[::50]]
        batches = sample_calibration_batches(utterances, encoder.shape.vocabulary, seed=0)
        prune_encoder(encoder, student.heads, student.feed_forward, batches)
        if not student.trains_word_table:
            rebuild_word_table(encoder, list(range(encoder.shape.vocabulary)), 0, student.weights_per_byte)
        return self._add_heads(encoder)

    def _build_base_encoder(self, network: MultiTaskNetwork, student: Student, training: dict[str, Any]) -> BaseEncoder:
        tokenizer, token_ids = trim_vocabulary(self._tokenizer, Counter(), network.encoder.shape.vocabulary)
        set_seed(0)
        rebuild_word_table(network.encoder, token_ids, 0, student.weights_per_byte)
        return BaseEncoder(network.encoder, tokenizer, network.speech_heads, training)

    def _score_network(self, network: MultiTaskNetwork) -> dict[str, float]:
        with self._accelerator.autocast():
            return {name: network.measure_exact_match(corpus) for name, corpus in self._dev_corpora.items()}

    def _run_stage(
        self,
        title: str,
        inputs: list[Any],
        loss: nn.Module,
        parameter_groups: list[dict[str, Any]],
        step_count: int,
        iterate_batches: Callable[[int], Iterator[Any]],
        scored_networks: Mapping[str, MultiTaskNetwork],
    ) -> None:
        """Train `loss`, continuing from the state that a run with the same `inputs` and schedule saved."""
        interval_count = math.ceil(step_count / self._settings.checkpoint_steps)
        schedule = Schedule(interval_count, step_count // interval_count, seed=0)
        path = self._work_directory / f"{title}-{compute_fingerprint([inputs, asdict(schedule)])[:8]}.safetensors"
        trainer, first_interval = Trainer(self._accelerator, loss, parameter_groups, schedule, MuonAdamW), 0
        if path.exists():
            state = safetensors.torch.load_file(path)
            first_interval = int(state.pop("interval_count"))
            logger.info("Resuming from %s after evaluation interval %d", path, first_interval)
            trainer.load_state(state)

        def finish_interval(interval: int) -> str:
            state = trainer.get_state() | {"interval_count": torch.tensor(interval + 1)}
            write_file_atomically(path, safetensors.torch.save(state))
            return str({name: self._score_network(network) for name, network in scored_networks.items()})

        trainer.run_intervals(
            lambda _: iterate_batches(schedule.batches_per_interval),
            finish_interval,
            first_interval,
            f"Training the {title}",
        )
        loss.eval()


def _group_parameters(network: MultiTaskNetwork, regressors: nn.Module, rate: float) -> list[dict[str, Any]]:
    """Positions stay frozen, since those beyond the corpus's longest utterance would get no updates."""
    encoder = network.encoder
    encoder.positions.requires_grad_(False)
    parameters = [*encoder.norm.parameters(), *encoder.layers.parameters()]
    heads = [*network.draft_heads.parameters(), *network.speech_heads.parameters()]
    return [
        {"params": [p for p in parameters if p.ndim == 2], "lr": rate, "uses_muon": True},
        {"params": [*(p for p in parameters if p.ndim == 1), *regressors.parameters()], "lr": rate},
        {"params": heads, "lr": HEAD_RATE_FACTOR * rate},
        {"params": [*encoder.words.parameters()], "lr": WORD_TABLE_RATE_FACTOR * rate},
    ]
