"""The public parser, which chains option validation, preprocessing, inference and postprocessing."""

import math
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import batched
from typing import TYPE_CHECKING, Any, Unpack

from deixis.core import reasons
from deixis.core.errors import OptionError
from deixis.core.garbage_collection import pause_garbage_collector
from deixis.core.options import DEFAULT_FILL_BEAM, DEFAULT_FILL_COUNT
from deixis.core.profiling import StageHook
from deixis.core.result import Parse
from deixis.inference.bundle import Bundle
from deixis.inference.engine import Prediction
from deixis.inference.engine_factory import create_engine
from deixis.inference.preprocessing import Preprocessor, Rejection, TokenizedInput
from deixis.inference.thread_pool import ThreadPool
from deixis.lexicon import KnownValues, Lexicon, build_model_lexicon
from deixis.parsing.postprocessing import Postprocessor, select_best_parse
from deixis.parsing.request import Options, OptionValidator, Request

if TYPE_CHECKING:  # Public methods quote these names, because `inspect.signature` would fail to evaluate them.
    from deixis.paraphrase import Assessment, Generators, Policy
    from deixis.paraphrase.lm_generator import Completion

_CHUNK_SIZE = 4096  # the number of texts that `parse_batch` tokenizes at a time


class Parser:
    """A loaded model, as returned by `load`. It is thread-safe, and its pickle contains the bundle.

    `stage_hook` lets a profiler time the stages of each parse. It is not pickled.
    """

    def __init__(
        self,
        bundle: Bundle,
        device: str = "auto",
        threads: int = 1,
        entities: KnownValues | Lexicon | None = None,
        *,
        stage_hook: StageHook = nullcontext,
    ) -> None:
        if not isinstance(threads, int) or threads < 1:
            raise OptionError(f"threads must be an integer >= 1; got {threads!r}")
        self.bundle, self.threads, self._requested_device, self._stage_hook = bundle, threads, device, stage_hook
        vocabulary, model_entities = bundle.schema.vocabulary, bundle.entities
        self.intents, self.slot_names = vocabulary.intent_names, vocabulary.public_slot_names
        self._user_lexicon = entities if entities is None or isinstance(entities, Lexicon) else Lexicon.of(entities)

        self._validator = OptionValidator(bundle.schema, build_model_lexicon(model_entities), self._user_lexicon)
        self.preprocessor = Preprocessor(bundle.schema, bundle.create_tokenizer(), stage_hook)
        self.engine, self.device = create_engine(bundle, device, stage_hook)
        self._postprocessor = Postprocessor(vocabulary, bundle.calibration, model_entities)
        self._thread_pool = ThreadPool(threads)
        self._default_request = self._validate_options({})
        self._pooler = None
        if vocabulary.has_variants:
            from deixis.parsing.variant_pooling import VariantPooler

            self._pooler = VariantPooler(vocabulary, self.engine)

    def __reduce__(self) -> tuple[Any, ...]:
        return Parser, (self.bundle, self._requested_device, self.threads, self._user_lexicon)

    def parse(self, text: str, **options: Unpack[Options]) -> Parse:
        """Parse one utterance. A text that cannot be parsed is declined: the result has a `reason` and no intent.

        Raises `DeixisError` only if `text` is not a `str` or an option is invalid.
        """
        return self._parse_text(text, self._validate_options(options) if options else self._default_request)

    def parse_batch(self, texts: Iterable[str], **options: Unpack[Options]) -> list[Parse]:
        """Return the result of `parse` for each text, in order. Texts of similar length share their network calls."""
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise OptionError(f"texts must be an iterable of str; got {type(texts).__name__}")
        request = self._validate_options(options)
        parses = []
        for chunk in batched(texts, _CHUNK_SIZE, strict=False):
            # Scanning a chunk's temporary objects would take a seventh of the CPU time, which limits a GPU.
            with pause_garbage_collector() if self.engine.is_padded else nullcontext():
                parses += self._parse_chunk(chunk, request)
        return parses

    def parse_transcripts(self, transcripts: Iterable[tuple[str, float]], **options: Unpack[Options]) -> Parse:
        """Return the best parse of a speech recognizer's (text, log-probability) pairs, which may be in any order.

        `text` is the selected transcript, and `confidence` includes the recognizer's uncertainty.
        """
        from deixis.parsing.transcripts import normalize_transcripts, rank_pooled_parses

        request = self._validate_options(options)
        texts, probabilities = normalize_transcripts(transcripts)
        if not texts:
            return Parse("", None, reason=reasons.NO_WORDS)
        parses = rank_pooled_parses(self._parse_chunk(texts, request._replace(threshold=0.0)), probabilities)
        return select_best_parse(parses[: request.n_best], request) if parses[0].frame else parses[0]

    def assess(self, text: str) -> "Assessment":  # noqa: UP037
        """Parse with default options, and add the intent and word probabilities that the paraphrase gate uses."""
        from deixis.paraphrase import Assessment

        request = self._default_request
        tokenized = self.preprocessor.preprocess_text(text, request.lexicon)
        if isinstance(tokenized, Rejection):
            return Assessment(Parse(text, None, reason=tokenized.reason), 0.0)
        [prediction] = self.predict_bucket([tokenized], request.lexicon, request.beam, request.n_best)
        parse = self._postprocessor.build_parse(tokenized, prediction, request)
        return self._build_assessment(parse, tokenized, prediction)

    def fill(self, template: str, count: int = DEFAULT_FILL_COUNT, beam: int = DEFAULT_FILL_BEAM) -> list["Completion"]:  # noqa: UP037
        """Return the `count` most probable texts with one word for each `<?>` in `template`, best first.

        Requires a bundle that was trained with the `lm` paraphraser.
        """
        return self.generators.template_filler.fill_template(template, count, beam)

    @cached_property
    def generators(self) -> Generators:
        """The bundle's paraphrase generators. Each loads its graphs on first use."""
        from deixis.paraphrase import Generators

        return Generators(self.bundle.files)

    def predict_bucket(
        self, bucket: list[TokenizedInput], lexicon: Lexicon, beam: int, n_best: int
    ) -> list[Prediction]:
        """Return the engine's uncalibrated predictions, with the variants of an intent pooled unless `beam` is 1."""
        predictions = self.engine.predict_batch(bucket, beam, n_best)
        if self._pooler is None or beam == 1:
            return predictions
        return self._pooler.pool_predictions(bucket, predictions, lexicon, n_best)

    def _validate_options(self, options: Options) -> Request:
        return self._validator.validate_options(self._get_policy, **options)

    def _get_policy(self, mode: str, gate: float | None) -> Policy | None:
        return self.generators.get_policy(mode, gate)

    def _parse_text(self, text: str, request: Request) -> Parse:
        tokenized = self.preprocessor.preprocess_text(text, request.lexicon, request.context_ids)
        if isinstance(tokenized, Rejection):
            return Parse(text, None, reason=tokenized.reason)
        [prediction] = self.predict_bucket([tokenized], request.lexicon, request.beam, request.n_best)
        return self._get_parse_builder(request)(tokenized, prediction, request)

    def _parse_chunk(self, texts: tuple[str, ...], request: Request) -> list[Parse]:
        if len(texts) == 1:
            return [self._parse_text(texts[0], request)]
        parses, inputs = {}, {}
        for index, result in enumerate(self.preprocessor.preprocess_texts(texts, request.lexicon, request.context_ids)):
            if isinstance(result, Rejection):
                parses[index] = Parse(texts[index], None, reason=result.reason)
            else:
                inputs[index] = result

        def parse_indices(indices: list[int]) -> Iterable[tuple[int, Parse]]:
            return zip(indices, self._parse_bucket([inputs[index] for index in indices], request), strict=True)

        for pairs in self._thread_pool.map(parse_indices, self.engine.create_batches(inputs)):
            parses.update(pairs)
        return [parses[index] for index in range(len(texts))]

    def _parse_bucket(self, bucket: list[TokenizedInput], request: Request) -> list[Parse]:
        predictions = self.predict_bucket(bucket, request.lexicon, request.beam, request.n_best)
        build_parse = self._get_parse_builder(request)
        return [build_parse(*pair, request) for pair in zip(bucket, predictions, strict=True)]

    def _get_parse_builder(self, request: Request) -> Callable[[TokenizedInput, Prediction, Request], Parse]:
        return self._apply_paraphrase_fallback if request.policy else self._postprocessor.build_parse

    def _apply_paraphrase_fallback(self, tokenized: TokenizedInput, prediction: Prediction, request: Request) -> Parse:
        assert request.policy
        original = self._postprocessor.build_parse(tokenized, prediction, request)
        if original.frame is None:
            return original
        # The probability of the best hypothesis is a lower bound on the gate score.
        score = original.confidence if request.policy.calibrated else math.exp(prediction.hypotheses[0].score)
        if score >= request.policy.gate:
            return original
        from deixis.paraphrase.fallback import run_fallback
        from deixis.paraphrase.voting import discount_overridden_parse

        paraphrase_request = request._replace(n_best=1, threshold=0.0, now=None, policy=None)
        parse_paraphrase = partial(self._parse_text, request=paraphrase_request)
        assessment = self._build_assessment(original, tokenized, prediction)
        with self._stage_hook("paraphrase"):
            fallback = run_fallback(assessment, self.generators, request.policy, parse_paraphrase)
        if fallback is original:
            return original
        overridden = discount_overridden_parse(original, fallback)
        return self._postprocessor.merge_fallback_parse(overridden, fallback, request)

    def _build_assessment(self, parse: Parse, tokenized: TokenizedInput, prediction: Prediction) -> Assessment:
        from deixis.paraphrase import Assessment
        from deixis.paraphrase.word_probabilities import build_assessment

        if not prediction.hypotheses:
            return Assessment(parse, 0.0)
        first_pointer = self.bundle.schema.vocabulary.first_pointer
        assessment = build_assessment(parse, prediction.hypotheses[0], first_pointer, len(tokenized.words))
        return assessment._replace(disfluency_mask=prediction.disfluency_mask)
