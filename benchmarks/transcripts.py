"""Compare `parse_transcripts` with the first transcript alone, on whisper-tiny's n-best lists of synthesized speech.

The utterances are a fixed sample of TOPv2 in DATA. CACHE holds their n-best lists; only the missing ones are computed.
"""

import hashlib
import json
import random
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

import deixis
from benchmarks.assistant_tables import CONFIDENT_THRESHOLD, INPUT_TITLES
from benchmarks.corpora import load_corpus
from benchmarks.paths import ANY_PATH, EXISTING_DIRECTORY, RESULTS_DIRECTORY, read_results, write_results
from benchmarks.stored_results import Json
from deixis.core.dataset import Example
from deixis.formats import Split

RECOGNIZER = "openai/whisper-tiny"
VOICE_REPOSITORY = "rhasspy/piper-voices"
VOICES = (
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "en/en_US/john/medium/en_US-john-medium.onnx",
)
TRANSCRIPT_COUNT = 5
SAMPLE_RATE = 16000
MAX_TRANSCRIPT_TOKENS = 48

type NBestList = list[tuple[str, float]]

_normalize_text = EnglishTextNormalizer({})


class SpeechChannel:
    """Speaks a text with a Piper voice, and recognizes the audio with Whisper's beam search."""

    def __init__(self) -> None:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from piper_tts import PiperConfig, PiperVoice
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._voices = [
            PiperVoice(
                onnxruntime.InferenceSession(hf_hub_download(VOICE_REPOSITORY, path), options),
                PiperConfig.from_dict(read_results(Path(hf_hub_download(VOICE_REPOSITORY, f"{path}.json")))),
            )
            for path in VOICES
        ]
        self._processor: Any = WhisperProcessor.from_pretrained(RECOGNIZER)
        self._model: Any = WhisperForConditionalGeneration.from_pretrained(RECOGNIZER)

    def synthesize_speech(self, text: str, voice_index: int) -> NDArray[np.float32]:
        """Return the audio of `text` at `SAMPLE_RATE`."""
        from scipy.signal import resample_poly

        voice = self._voices[voice_index % len(VOICES)]
        sentence = f"{text}." if text[-1].isalnum() else text  # the voices are trained on punctuated sentences
        audio = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
        return np.asarray(resample_poly(audio, SAMPLE_RATE, voice.config.sample_rate), np.float32)

    def recognize_speech(self, audio: NDArray[np.float32]) -> NBestList:
        """Return each beam's text and total log-probability, in Whisper's order: by mean log-probability."""
        import torch
        from transformers import GenerationMixin

        prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
        # Whisper's own `generate` runs one search for each returned sequence, and so repeats the best beam.
        output: Any = GenerationMixin.generate(
            self._model,
            self._processor(audio, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features,
            decoder_input_ids=torch.tensor([self._processor.tokenizer.convert_tokens_to_ids(prompt)]),
            num_beams=TRANSCRIPT_COUNT,
            num_return_sequences=TRANSCRIPT_COUNT,
            max_length=len(prompt) + MAX_TRANSCRIPT_TOKENS,
            output_scores=True,
            return_dict_in_generate=True,
        )
        texts = self._processor.batch_decode(output.sequences, skip_special_tokens=True)
        token_counts = (output.beam_indices >= 0).sum(1)  # `sequences_scores` are means over these tokens
        log_probs = (output.sequences_scores * token_counts).tolist()
        return [(text.strip(), log_prob) for text, log_prob in zip(texts, log_probs, strict=True)]


def load_n_best_lists(texts: Sequence[str], cache_directory: Path) -> list[NBestList]:
    """Return the n-best list of each text, from one file for each text in `cache_directory`."""
    cache_directory.mkdir(parents=True, exist_ok=True)
    paths = [cache_directory / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json" for text in texts]
    channel = None
    for index, (text, path) in enumerate(zip(texts, paths, strict=True)):
        if not path.exists():
            channel = channel or SpeechChannel()
            transcripts = channel.recognize_speech(channel.synthesize_speech(text, index))
            write_results(path, {"text": text, "transcripts": transcripts})
    return [[(text, score) for text, score in read_results(path)["transcripts"]] for path in paths]


def get_normalized_tree(frame: deixis.Frame | None) -> tuple[Any, ...]:
    """Return the labels of `frame` and the text of its leaf slots, ignoring case, punctuation and number spelling."""
    if frame is None:
        return ()
    slots = [
        (slot.name, "" if slot.intents else "".join(filter(str.isalnum, _normalize_text(slot.text))), slot.intents)
        for slot in frame.slots
    ]
    return frame.intent, sorted((name, text, [*map(get_normalized_tree, intents)]) for name, text, intents in slots)


def measure_transcripts(parser: deixis.Parser, examples: Sequence[Example], n_best_lists: Sequence[NBestList]) -> Json:
    """Return, for each key of `INPUT_TITLES`, the percentages of right parses and of confident wrong ones."""
    outcomes: dict[str, list[tuple[bool, float]]] = {key: [] for key in INPUT_TITLES}
    for example, transcripts in zip(examples, n_best_lists, strict=True):
        parses = [
            parser.parse(example.text),
            parser.parse_transcripts(transcripts),
            *parser.parse_batch(text for text, _ in transcripts),
        ]
        expected_tree = get_normalized_tree(example.frame)
        reference, n_best, *singles = [(get_normalized_tree(p.frame) == expected_tree, p.confidence) for p in parses]
        oracle = max(singles, key=lambda outcome: outcome[0])
        for key, outcome in zip(INPUT_TITLES, (reference, singles[0], n_best, oracle), strict=True):
            outcomes[key].append(outcome)
    return {
        key: {
            "exact_match": round(100 * sum(is_right for is_right, _ in pairs) / len(pairs), 2),
            "confident_wrong": round(
                100 * sum(not is_right and score >= CONFIDENT_THRESHOLD for is_right, score in pairs) / len(pairs), 2
            ),
        }
        for key, pairs in outcomes.items()
    }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=EXISTING_DIRECTORY)
@click.argument("cache_directory", metavar="CACHE", type=ANY_PATH)
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
@click.option("--count", "utterance_count", type=click.IntRange(min=1), default=200, show_default=True)
@click.option("--model", type=EXISTING_DIRECTORY, help="A bundle trained on TOPv2.  [default: the built-in model]")
@click.option("--cache-only", is_flag=True, help="Compute the n-best lists, and score nothing.")
@click.option("--out", "results_path", type=ANY_PATH, default=RESULTS_DIRECTORY / "transcripts.json")
def main(
    data_directory: Path,
    cache_directory: Path,
    split: Split,
    utterance_count: int,
    model: Path | None,
    cache_only: bool,
    results_path: Path,
) -> None:
    """Print the results and write them to `results_path`."""
    examples = list(load_corpus(data_directory, "topv2", split).examples)
    random.Random(0).shuffle(examples)  # a larger count extends the sample, and so reuses the cache
    examples = examples[:utterance_count]
    n_best_lists = load_n_best_lists([example.text for example in examples], cache_directory)
    if cache_only:
        return
    results = {
        "versions": {name: version(name) for name in ("deixis", "transformers")},
        "recognizer": RECOGNIZER,
        "split": split,
        "utterances": len(examples),
        "inputs": measure_transcripts(deixis.load(model), examples, n_best_lists),
    }
    click.echo(json.dumps(results, indent=2))
    write_results(results_path, results, indent=2)


if __name__ == "__main__":
    main()
