"""Trains paraphrase generators, and adds them to a parser's finished checkpoint."""

import json
import logging
import math
import random
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from torch import nn

from deixis.core.dataset import Example
from deixis.core.limits import MAX_WORDS
from deixis.paraphrase.alignment import TokenizedText, find_value_indices
from deixis.paraphrase.generators import TEMPLATES_FILE, get_vocabulary_filename
from deixis.paraphrase.polarity import POLARITY_WORDS
from deixis.paraphrase.vocabulary import BOUNDARY_ID, UNKNOWN_ID, WordList
from deixis_models.checkpoint import Checkpoint, pack_files, unpack_files
from deixis_models.data.paraphrase_pairs import TrainingPair, build_pairs
from deixis_models.data.paraphrase_vocabulary import build_vocabulary, select_templates
from deixis_models.fingerprint import compute_fingerprint
from deixis_models.networks.language_models import LanguageModels
from deixis_models.networks.seq2seq import Seq2Seq
from deixis_models.training.legacy_fingerprint import compute_legacy_paraphraser_fingerprint
from deixis_models.training.recurrent import FitConfig, Row, collate_rows, fit_network
from deixis_models.training.trainer import Weights, create_accelerator

logger = logging.getLogger("deixis")

MAX_DEV_EXAMPLES = 100  # scored after each evaluation interval
DATA_FILE_SUFFIX = ".json"  # a paraphraser's data files are stored among its weights, as uint8 tensors


class _Corpus(NamedTuple):
    examples: list[Example]  # in scope, and without the dev texts
    logs: list[list[str]]  # the normalized words of each unlabeled utterance
    dev_examples: list[Example]
    seed: int
    device: str


class _TrainingResult(NamedTuple):
    weights: Weights
    data_files: dict[str, bytes]
    statistics: dict[str, float]  # recorded in the manifest


def train_paraphrasers(
    path: Path, names: Collection[str], examples: Sequence[Example], logs: Sequence[str] = (), device: str = "auto"
) -> Checkpoint | None:
    """Train each paraphraser in `names` into the checkpoint at `path`, unless it was already trained on this data.

    Only `lm` uses the unlabeled utterances in `logs`. Returns the checkpoint in the main process, and None in others.
    """
    accelerator = create_accelerator(device)
    checkpoint = Checkpoint.load(path)
    accelerator.wait_for_everyone()
    corpus = _build_corpus(checkpoint, examples, logs, device)
    records = checkpoint.training.setdefault("paraphrasers", {})
    for name in names:
        # The parser's own fingerprint covers the examples: other data would have replaced the checkpoint.
        used_logs = corpus.logs if name == "lm" else []
        fingerprint, stored_fingerprint = compute_fingerprint(used_logs), records.get(name, {}).get("fingerprint")
        if stored_fingerprint in (fingerprint, compute_legacy_paraphraser_fingerprint(used_logs)):
            logger.info("Reusing the %s generator in %s", name, path)
            continue
        result = {"lm": _train_language_models, "seq2seq": _train_seq2seq}[name](corpus)
        if accelerator.is_main_process:
            checkpoint.weights[name] = result.weights | pack_files(result.data_files)
            records[name] = {**result.statistics, "fingerprint": fingerprint}
            checkpoint.save(path)
    return checkpoint if accelerator.is_main_process else None


def load_paraphraser[Network: nn.Module](
    name: str, weights: Weights, build_network: Callable[[int], Network]
) -> tuple[Network, dict[str, bytes]]:
    """Load `weights` into `build_network(vocabulary_size)`. Return the network in eval mode, and its data files."""
    data_files = unpack_files({key: tensor for key, tensor in weights.items() if key.endswith(DATA_FILE_SUFFIX)})
    network = build_network(len(WordList.from_json(data_files[get_vocabulary_filename(name)]).words))
    network.load_state_dict({key: tensor for key, tensor in weights.items() if key not in data_files})
    return network.eval(), data_files


def _build_corpus(checkpoint: Checkpoint, examples: Sequence[Example], logs: Sequence[str], device: str) -> _Corpus:
    in_scope_examples = [example for example in examples if example.frame]
    dev_examples = [example for example in checkpoint.data["dev"].examples if example.frame]
    dev_texts = {example.text for example in dev_examples}  # held out, because export tunes the `auto` mode on them
    dev_examples = dev_examples or in_scope_examples
    tokenized_logs = map(TokenizedText.from_text, logs)
    return _Corpus(
        examples=[example for example in in_scope_examples if example.text not in dev_texts] or in_scope_examples,
        logs=[tokenized.normalized_words for tokenized in tokenized_logs if 0 < tokenized.word_count <= MAX_WORDS],
        dev_examples=random.Random(0).sample(dev_examples, min(len(dev_examples), MAX_DEV_EXAMPLES)),
        seed=checkpoint.training["recipe"]["seed"],
        device=device,
    )


def _train_language_models(corpus: _Corpus) -> _TrainingResult:
    vocabulary, texts = build_vocabulary(corpus.examples, corpus.logs)
    train_ids = [vocabulary.encode_words(text) for text in texts]
    dev_ids = [
        vocabulary.encode_words(TokenizedText.from_text(example.text).normalized_words)
        for example in corpus.dev_examples
    ]
    batch_size, dropout = (32, 0.2) if len(texts) < 10000 else (64, 0.0)
    total_row_count = min(200 * len(texts) ** 0.65, 130000)  # 23 epochs for 500 texts, and one for 125,000

    def compute_mean_log_prob(network: LanguageModels) -> float:
        total_loss = sum(float(network(*collate_rows([[word_ids]]))) for word_ids in dev_ids)
        return -total_loss / sum(2 * (len(word_ids) + 1) for word_ids in dev_ids)

    weights, mean_log_prob = fit_network(
        lambda: LanguageModels(len(vocabulary.words), train_ids, dropout),
        [[word_ids] for word_ids in train_ids],
        FitConfig("Language models", total_row_count, batch_size, 2e-2, corpus.seed, corpus.device),
        compute_mean_log_prob,
    )
    templates_json = json.dumps(select_templates(corpus.examples, vocabulary), separators=(",", ":"))
    data_files = {get_vocabulary_filename("lm"): vocabulary.to_json(), TEMPLATES_FILE: templates_json.encode()}
    statistics = {"texts": len(texts), "dev_perplexity": round(math.exp(-mean_log_prob), 2)}
    return _TrainingResult(weights, data_files, statistics)


def _train_seq2seq(corpus: _Corpus) -> _TrainingResult:
    vocabulary, texts = build_vocabulary(corpus.examples)
    train_ids = [vocabulary.encode_words(text) for text in texts]
    rows = [_encode_pair(pair, vocabulary) for pair in build_pairs(corpus.examples, corpus.seed)]
    total_row_count = min(800 * len(texts) ** 0.5, 150000)
    weights, dev_score = fit_network(
        lambda: Seq2Seq(len(vocabulary.words), train_ids, 0.1),
        rows,
        FitConfig("Sequence to sequence", total_row_count, 32, 1e-2, corpus.seed, corpus.device),
        lambda network: _evaluate_seq2seq(network, vocabulary, corpus.dev_examples),
    )
    data_files = {get_vocabulary_filename("seq2seq"): vocabulary.to_json()}
    statistics = {"pairs": len(rows), "dev_bleu_plus_reconstruction": round(dev_score, 2)}
    return _TrainingResult(weights, data_files, statistics)


def _encode_pair(pair: TrainingPair, vocabulary: WordList) -> Row:
    def encode_part(part: str | int) -> int:
        if isinstance(part, str) and part in POLARITY_WORDS and part in pair.source:
            part = pair.source.index(part)  # at inference, polarity words can only be copied
        return len(vocabulary.words) + part if isinstance(part, int) else vocabulary.ids.get(part, UNKNOWN_ID)

    targets = ([*map(encode_part, target), BOUNDARY_ID] for target in (pair.paraphrase, pair.reconstruction))
    return vocabulary.encode_words(pair.source), *targets


def _evaluate_seq2seq(network: Seq2Seq, vocabulary: WordList, examples: Sequence[Example]) -> float:
    """Return the paper's dev score: BLEU of paraphrases against sources, plus the percentage reconstructed exactly."""
    from sacrebleu.metrics.bleu import BLEU

    generator = network.build_eager_generator(vocabulary)
    source_texts, paraphrase_texts, reconstructed_count = [], [], 0
    for example in examples:
        source = TokenizedText.from_text(example.text)
        paraphrase, reconstruction = generator.run_decoders(
            source, find_value_indices(example.frame, source.word_spans)
        )
        source_texts.append(" ".join(source.normalized_words))
        paraphrase_texts.append(" ".join(paraphrase.tokenized.normalized_words))
        reconstructed_count += reconstruction.tokenized.normalized_words == source.normalized_words
    bleu: float = BLEU(tokenize="none", force=True).corpus_score(paraphrase_texts, [source_texts]).score
    return bleu + 100 * reconstructed_count / len(examples)
