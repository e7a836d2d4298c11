"""Test inputs, and single files paired with the Python parser whose output they must reproduce."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import onnxruntime
import pytest

from deixis import Parser
from deixis.core.limits import MAX_CHARACTERS, MAX_WORDS
from deixis.inference.bundle import ENTITIES_FILE, Bundle
from deixis_export.single_file import write_single_file

TEST_VECTORS = Path(__file__).with_name("vectors.txt").read_text(encoding="utf-8").split("\n")[:-1]
VALUES_PATH = Path(__file__).with_name("values.tsv")  # for the home model
CALLER_VALUES = {"recipient": {"Oyelaran Smith": ["oye"], 'Zoë "Z" Ng': []}, "room": {"Boot Room": ["mud room"]}}
BOUNDARY_TEXTS = [
    " ".join(["tea"] * MAX_WORDS),
    " ".join(["tea"] * (MAX_WORDS + 1)),
    " ".join(["qzvqzvqzv"] * 60),  # too many tokens
    "play".ljust(MAX_CHARACTERS),
    "play".ljust(MAX_CHARACTERS + 1),
    "play".ljust(MAX_CHARACTERS, "\u3000"),
    "play".ljust(MAX_CHARACTERS + 1, "\u3000"),
]

# float32 may round the last digit of a confidence in the other direction.
CONFIDENCE_TOLERANCE = 1.5e-4
# Another build of onnxruntime sums in a different order, which can also change how an int8 activation is rounded.
CROSS_BUILD_TOLERANCE = 0.1


def create_reference_parser(bundle):
    """Return a parser without the bundle's regexes, which its single file does not match."""
    entities = [replace(entity, regexes=[]).to_stored() for entity in bundle.entities]
    return Parser(replace(bundle, files=bundle.files | {ENTITIES_FILE: json.dumps(entities).encode()}), "cpu")


@dataclass
class ExportedModel:
    """A bundle, its single file, its reference parser, and the texts to compare them on."""

    bundle_path: Path
    onnx_path: Path
    parser: Parser
    texts: list[str]

    @classmethod
    def from_path(cls, bundle_path, output_directory, texts):
        """Export the bundle at `bundle_path` to `output_directory`."""
        onnx_path = output_directory / "parser.onnx"
        write_single_file(bundle_path, onnx_path)
        return cls(bundle_path, onnx_path, create_reference_parser(Bundle.open(bundle_path)), texts)

    @classmethod
    def from_bundle(cls, bundle, output_directory, texts):
        """Save the in-memory `bundle` to `output_directory`, and export it."""
        bundle.save(output_directory / "bundle")
        return cls.from_path(output_directory / "bundle", output_directory, texts)

    def assert_matches_python(self, parses, texts=None, tolerance=CONFIDENCE_TOLERANCE, **parse_options):
        """Assert that `parses`, in the form of `Parse.to_dict`, equal the reference parser's for `texts`."""
        for text, actual in zip(texts or self.texts, parses, strict=True):
            expected = json.loads(json.dumps(self.parser.parse(text, beam=1, **parse_options).to_dict()))
            expected["confidence"] = pytest.approx(expected["confidence"], abs=tolerance)
            assert actual == expected, f"expected {expected}; got {actual}"


def create_session(model):
    """Create a single-threaded session that logs only errors. `model` is a path or a serialized model."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(model, options)


def run_session(session, feeds):
    """Run `session` and return its outputs by name."""
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, feeds), strict=True))
