"""Builds labelled examples from inline annotations."""

from deixis.core.dataset import Example
from deixis.core.frame import Frame
from deixis.formats.inline_annotations import parse_inline_annotations


def build_example(intent, annotated_text):
    """Build an example from a text such as `call [Ana](contact)`."""
    text, slots = parse_inline_annotations(annotated_text)
    return Example(text, Frame(intent, tuple(slots)))
