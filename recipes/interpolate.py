"""Write to OUTPUT the checkpoint CHECKPOINT, with its weights moved back towards those of the checkpoint SOURCE.

CHECKPOINT must be fine-tuned from SOURCE. Weights between the two are more accurate than either
(Wortsman et al. 2022, *Robust fine-tuning of zero-shot models*).
"""

from pathlib import Path

import click
import torch

from deixis_models.checkpoint import Checkpoint
from deixis_models.training.warm_start import transfer_weights

SOURCE_FRACTION = 0.4


@click.command(help=__doc__)
@click.argument("source_path", metavar="SOURCE", type=click.Path(exists=True, path_type=Path))
@click.argument("checkpoint_path", metavar="CHECKPOINT", type=click.Path(exists=True, path_type=Path))
@click.argument("output_path", metavar="OUTPUT", type=click.Path(path_type=Path))
def main(source_path: Path, checkpoint_path: Path, output_path: Path) -> None:
    """The rows that the source lacks keep their fine-tuned values."""
    source, checkpoint = Checkpoint.load(source_path), Checkpoint.load(checkpoint_path)
    network, weights = checkpoint.build_network(), checkpoint.weights["model"]
    transfer_weights(source.weights["model"], source.schema, network, checkpoint.schema)
    for name, source_tensor in network.state_dict().items():
        if source_tensor.dtype == torch.float32:
            weights[name] = weights[name].lerp(source_tensor, SOURCE_FRACTION)
    checkpoint.save(output_path)


if __name__ == "__main__":
    main()
