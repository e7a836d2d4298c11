"""A bundle's paraphrase generators and their files. Each generator is imported and loaded on first use."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from deixis.core.errors import OptionError
from deixis.core.options import PARAPHRASE_MODES
from deixis.inference.session import OnnxSession, get_graph_filename
from deixis.paraphrase.alignment import Paraphrase, TokenizedText, find_value_indices
from deixis.paraphrase.assessment import Assessment
from deixis.paraphrase.polarity import NEGATION_WORDS, find_polarity_words
from deixis.paraphrase.policy import PARAPHRASER_BY_GENERATOR, Policy
from deixis.paraphrase.vocabulary import WordList

if TYPE_CHECKING:
    from deixis.paraphrase.lm_generator import TemplateFiller
    from deixis.paraphrase.nearest_template import TemplateIndex
    from deixis.paraphrase.respelling import Respeller
    from deixis.paraphrase.seq2seq import Seq2SeqGenerator

AUTO_TUNING_FILE = "auto-paraphrase.json"
TEMPLATES_FILE = "templates.json"
MAX_PARAPHRASES = 2  # per utterance and generator


def get_vocabulary_filename(paraphraser: str) -> str:
    """Return the name of the bundle file that contains the `WordList` of `paraphraser`."""
    return f"{paraphraser}-words.json"


def serialize_auto_tuning(policy: Policy | None, dev_statistics: Mapping[str, int]) -> dict[str, bytes]:
    """Return the bundle file that `read_auto_tuning` reads, keyed by its name."""
    return {AUTO_TUNING_FILE: json.dumps({"policy": policy and asdict(policy), **dev_statistics}).encode()}


def read_auto_tuning(files: Mapping[str, bytes]) -> dict[str, Any]:
    """Return the policy of the `auto` mode and its gains on the dev set, or {} for a bundle without generators."""
    tuning: dict[str, Any] = json.loads(files.get(AUTO_TUNING_FILE, b"{}"))
    return tuning


class Generators:
    """The generators among a bundle's `files`. `available_names` lists them.

    They run on the CPU: onnxruntime's CUDA provider cannot sum the empty tensor of a language model's first step.
    """

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.available_names = [
            name
            for name, paraphraser in PARAPHRASER_BY_GENERATOR.items()
            if get_vocabulary_filename(paraphraser) in files
        ]
        auto_fields = read_auto_tuning(files).get("policy")
        self._policies = {"auto": Policy.from_dict(auto_fields) if auto_fields else None}
        self._policies |= {mode: Policy(mode) for mode in PARAPHRASE_MODES if mode in PARAPHRASER_BY_GENERATOR}

    def get_policy(self, mode: str, gate: float | None = None) -> Policy | None:
        """Return the policy of `mode`. `gate` overrides the gate of its first stage.

        Returns None for `auto` if no policy improved on the dev set, or if the bundle has no generator.
        """
        if not isinstance(mode, str) or mode not in self._policies:
            raise OptionError(f"paraphrase must be one of {', '.join(PARAPHRASE_MODES)}; got {mode!r}")
        if policy := self._policies[mode]:
            self.require_generator(policy.generator)
        return replace(policy, gate=gate) if policy and gate is not None else policy

    def require_generator(self, name: str) -> None:
        """Raise an `OptionError` that gives the training flag, unless the bundle has the generator `name`."""
        if name not in self.available_names:
            raise OptionError(
                f"the model has no {name} generator: train it with --paraphrasers {PARAPHRASER_BY_GENERATOR[name]}"
            )

    def generate_paraphrases(self, name: str, source: TokenizedText, original: Assessment) -> Iterable[Paraphrase]:
        """Lazily yield the best `MAX_PARAPHRASES` outputs of the generator `name`.

        Each differs from `source`, and preserves the slot values of `original` and the sequence of polarity words.
        Only `respell` keeps every word in its position, so only it rewrites a text with a negation or a disfluency.
        """
        frame, word_probabilities = original.parse.frame, original.word_probabilities
        assert frame
        value_indices = find_value_indices(frame, source.word_spans)
        if name == "respell":
            from deixis.paraphrase.respelling import find_frozen_indices

            paraphrases = self.respeller.generate_paraphrases(source, find_frozen_indices(source, original))
        elif original.disfluent_indices or not NEGATION_WORDS.isdisjoint(source.normalized_words):
            return ()
        elif name == "seq2seq":
            paraphrases = self.seq2seq_generator.generate_paraphrases(source, value_indices)
        elif name == "nearest":
            paraphrases = self.template_index.generate_paraphrases(source, frame)
        elif word_probabilities is None:
            raise OptionError("the lm generator requires word_probabilities in the base parser's Assessment; got None")
        else:
            paraphrases = self.template_filler.generate_paraphrases(source, value_indices, word_probabilities)
        source_polarity_words = find_polarity_words(source.normalized_words)

        def is_valid(paraphrase: Paraphrase) -> bool:
            words = paraphrase.tokenized.normalized_words
            return words != source.normalized_words and find_polarity_words(words) == source_polarity_words

        return islice(filter(is_valid, paraphrases), MAX_PARAPHRASES)

    @cached_property
    def template_filler(self) -> TemplateFiller:
        """The language models behind the `lm` and `respell` generators and `Parser.fill`."""
        from deixis.paraphrase.infilling import LanguageModel
        from deixis.paraphrase.lm_generator import TemplateFiller

        vocabulary = self._load_vocabulary("lm")
        sessions = [self._create_session(name) for name in ("lm-forward", "lm-backward")]
        models = [LanguageModel(session, _get_state_width(session), len(vocabulary.words)) for session in sessions]
        return TemplateFiller(vocabulary, *models)

    @cached_property
    def respeller(self) -> Respeller:
        """The `respell` generator."""
        from deixis.paraphrase.respelling import Respeller

        return Respeller(self.template_filler)

    @cached_property
    def seq2seq_generator(self) -> Seq2SeqGenerator:
        """The `seq2seq` generator."""
        from deixis.paraphrase.seq2seq import DECODER_NAMES, Seq2SeqGenerator

        vocabulary = self._load_vocabulary("seq2seq")
        decoders = [self._create_session(f"seq2seq-{name}") for name in DECODER_NAMES]
        encoder = self._create_session("seq2seq-encoder")
        return Seq2SeqGenerator(vocabulary, encoder, decoders, _get_state_width(decoders[0]))

    @cached_property
    def template_index(self) -> TemplateIndex:
        """The `nearest` generator, which uses the vocabulary of the language models."""
        from deixis.paraphrase.nearest_template import TemplateIndex

        return TemplateIndex.from_json(self._load_vocabulary("lm"), self.files[TEMPLATES_FILE])

    def _load_vocabulary(self, paraphraser: str) -> WordList:
        self.require_generator(paraphraser)
        return WordList.from_json(self.files[get_vocabulary_filename(paraphraser)])

    def _create_session(self, graph_name: str) -> OnnxSession:
        filename = get_graph_filename(graph_name)
        return OnnxSession({filename: self.files[filename]}, graph_name, "cpu")


def _get_state_width(session: OnnxSession) -> int:
    return int(session.inputs["hidden"].shape[-1])
