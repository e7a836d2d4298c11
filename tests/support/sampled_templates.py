"""Reads template files, and summarizes the examples that training would draw from them."""

from deixis import formats
from deixis.templates.sampling import sample_examples


def sample_parses(path, count=400):
    """Return {text: (intent, {slot name: value})} for `count` draws, which cover a small template set."""
    examples = sample_examples(formats.read(path).templates, count, 0)
    return {
        example.text: (example.frame.intent, {slot.name: slot.value for slot in example.frame.slots})
        for example in examples
    }


def read_entities_by_slot(path):
    """Return the entity of each slot, for templates in which no slot has several lists."""
    return {entity.name: entity for entity in formats.read(path).entities}
