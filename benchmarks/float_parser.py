"""The graphs that CUDA runs, on the CPU provider: the reference for a GPU, and the padded path without one."""

from dataclasses import replace

from deixis.inference.bundle import Bundle
from deixis.inference.engine import PointerEngine
from deixis.inference.network import DRAFT_GRAPH, ENCODER_GRAPH, STEP_GRAPH
from deixis.inference.session import get_graph_filename
from deixis.parsing.parser import Parser


def create_float_parser(bundle: Bundle, is_padded: bool = False) -> Parser:
    """Return a CPU parser of the float graphs of `bundle`. If `is_padded`, it forms the batches that CUDA gets."""
    files = {name: content for name, content in bundle.files.items() if name != get_graph_filename(DRAFT_GRAPH)}
    for name in (ENCODER_GRAPH, STEP_GRAPH):
        files[get_graph_filename(name)] = files[get_graph_filename(name, dequantized=bundle.precision == "int8")]
    parser = Parser(replace(bundle, files=files), "cpu")
    assert isinstance(parser.engine, PointerEngine)
    parser.engine.is_padded = is_padded
    return parser
