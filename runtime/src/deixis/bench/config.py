"""One benchmark configuration, and the measurements that need no interleaving with other configurations."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from deixis.bench.stages import StageTimer, StageTimings
from deixis.bench.timing import Call, bind_calls
from deixis.core.dataset import Example
from deixis.core.options import DEFAULT_BEAM
from deixis.inference.bundle import Bundle
from deixis.metrics import is_exact_match
from deixis.parsing.loading import load
from deixis.parsing.parser import Parser
from deixis.parsing.request import Options


class BenchmarkConfig(NamedTuple):
    """A bundle, with the arguments that it is loaded and called with."""

    bundle: Path
    device: str = "cpu"
    beam: int = DEFAULT_BEAM
    paraphrase: str = "off"
    threads: int = 1
    batch_size: int = 1

    @property
    def options(self) -> Options:
        """The keyword arguments for `Parser.parse` and `Parser.parse_batch`."""
        return {"beam": self.beam, "paraphrase": self.paraphrase}

    def load_parser(self) -> Parser:
        """Load a new parser, whose tokenizer cache no other configuration has filled."""
        return load(self.bundle, self.device, self.threads)

    def build_calls(self, parser: Parser, texts: Sequence[str]) -> list[Call]:
        """Return one call for each batch of `texts`: to `parse` if `batch_size` is 1, otherwise to `parse_batch`."""
        # Omit default options, as an application would: `parse` then skips option validation.
        default_options = BenchmarkConfig(self.bundle).options
        options = self.options if self.options != default_options else {}
        if self.batch_size == 1:
            return bind_calls(partial(parser.parse, **options), texts)
        batches = (texts[start : start + self.batch_size] for start in range(0, len(texts), self.batch_size))
        return bind_calls(partial(parser.parse_batch, **options), batches)

    def measure_stages(self, texts: Sequence[str]) -> StageTimings:
        """Time each stage of parsing `texts`. `threads` is ignored: only on one thread do stages sum to the total."""
        timer = StageTimer()
        parser = Parser(Bundle.open(self.bundle), self.device, stage_hook=timer)
        calls = self.build_calls(parser, texts)
        calls[-1]()  # onnxruntime allocates its buffers on the first run
        return timer.measure_calls(calls, len(texts))

    def measure_exact_match(self, examples: Sequence[Example]) -> float:
        """Return the percentage of `examples` whose parse matches the labelled frame."""
        parses = self.load_parser().parse_batch([example.text for example in examples], **self.options)
        pairs = zip(examples, parses, strict=True)
        match_count = sum(is_exact_match(example.frame, parse.frame) for example, parse in pairs)
        return round(100 * match_count / len(examples), 3)
