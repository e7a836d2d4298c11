import re

import pytest

from deixis.core.dataset import Dataset, Example
from deixis.core.errors import OptionError
from deixis.core.frame import Frame
from deixis_models.recipe import PRESETS, build_recipe
from deixis_models.training.pipeline import prepare_job


@pytest.mark.parametrize("preset", PRESETS)
def test_adapt_to_data_gives_more_examples_fewer_epochs(preset):
    assert PRESETS[preset].adapt_to_data(500).epochs > PRESETS[preset].adapt_to_data(100_000).epochs >= 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "huge"}, "bilstm-crf; got 'huge'"),
        ({"colour": 1}, "unknown setting 'colour'"),
        ({"decoder.colour": 1}, "unknown setting 'decoder.colour'"),
        ({"swap": "lots"}, "setting 'swap' must be a finite float >= 0; got 'lots'"),
        ({"layers": -1}, "setting 'layers' must be an integer >= 0 or null; got -1"),
        ({"decoder.cursor": "no"}, "setting 'decoder.cursor' must be true or false; got 'no'"),
        ({"decoder": 1}, "setting 'decoder' must be a DecoderShape; got 1"),
    ],
)
def test_build_recipe_rejects_invalid_setting(settings, message):
    with pytest.raises(OptionError, match=re.escape(message)):
        build_recipe(**settings)


def prepare_recipe(texts, **settings):
    dataset = Dataset([Example(text, Frame(f"intent_{index}")) for index, text in enumerate(texts)])
    return prepare_job(dataset, build_recipe(**settings)).training_set.recipe


@pytest.mark.parametrize(
    ("texts", "settings", "expected"),
    [
        (["heat the study", "play some jazz"], {}, (0.6, 4e-4)),
        (["heat the study", "play some jazz"], {"effort": 2, "encoder_rate": 1e-4}, (1.2, 1e-4)),
        (["heat the study", "play some jazz"], {"encoder": "intfloat/e5-small-v2"}, (1, 2e-4)),
        (["heize das Arbeitszimmer", "spiele etwas Musik"], {}, (1, 2e-4)),
    ],
)
def test_only_a_base_encoder_shortens_the_run_and_raises_the_default_rate(texts, settings, expected):
    recipe = prepare_recipe(texts, **settings)
    assert (recipe.effort, recipe.encoder_rate) == expected
