"""The stored checkpoints of release 0.3.0."""

from deixis import formats
from deixis.core.dataset import Dataset, Entity
from tests.support.paths import STORED

LEGACY = STORED / "checkpoints-0.3.0"


def write_legacy_training_data(path):
    """Write their data as 0.3.0 read it: a lookup table as values, and an inline synonym for its own slot only."""
    formats.write(Dataset(formats.read(LEGACY / "train.yml").examples, [Entity("contact", ["Di", "Ed"])]), path)
