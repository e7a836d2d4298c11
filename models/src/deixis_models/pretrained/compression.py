"""Selection and vector quantization of the rows of an encoder's word table."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from deixis_models.networks.encoder import CODEBOOK_SIZE, Encoder, PackedEmbedding

_KMEANS_SAMPLE_SIZE = 100_000
_KMEANS_ITERATIONS = 20


@torch.no_grad()
def rebuild_word_table(encoder: Encoder, token_ids: list[int], new_token_count: int, weights_per_byte: int) -> None:
    """Keep the embeddings of `token_ids`, append `new_token_count` random ones, and pack the table.

    `weights_per_byte` is reduced to a divisor of the encoder's width. 0 leaves the table float and trainable. A table
    that is already packed at that rate keeps its codes.
    """
    embedding, width, kept_ids = encoder.words, encoder.shape.width, torch.tensor(token_ids)
    while weights_per_byte and width % weights_per_byte:
        weights_per_byte -= 1
    if isinstance(embedding, PackedEmbedding) and weights_per_byte == encoder.shape.weights_per_byte:
        codes, lengths = embedding.codes[kept_ids], embedding.lengths[kept_ids]
        if new_token_count:  # unpacking the table is most of this function's time
            new_codes, new_lengths = _encode_rows(embedding, _sample_rows(embedding(kept_ids), new_token_count))
            codes, lengths = torch.cat([codes, new_codes]), torch.cat([lengths, new_lengths])
        embedding.codes, embedding.lengths = codes, lengths
    else:
        kept_rows = embedding(kept_ids)
        table = torch.cat([kept_rows, _sample_rows(kept_rows, new_token_count)])
        if weights_per_byte:
            encoder.words = packed_embedding = PackedEmbedding(len(table), width, weights_per_byte)
            _fit_codebook(packed_embedding, table)
            packed_embedding.codes, packed_embedding.lengths = _encode_rows(packed_embedding, table)
        else:
            encoder.words = nn.Embedding.from_pretrained(table, freeze=False)
    row_count = len(token_ids) + new_token_count
    encoder.shape = replace(encoder.shape, vocabulary=row_count, weights_per_byte=weights_per_byte)


def _sample_rows(table: Tensor, row_count: int) -> Tensor:
    """Draw rows from a normal distribution with the mean and standard deviation of each column of `table`."""
    return table.mean(0) + table.std(0) * torch.randn(row_count, table.shape[1])


def _fit_codebook(embedding: PackedEmbedding, table: Tensor) -> None:
    """Run k-means on the subvectors of each row's direction from the mean row."""
    embedding.mean = table.mean(0)
    subvectors = _split_directions(embedding, table)
    sample = subvectors[torch.randint(len(subvectors), (_KMEANS_SAMPLE_SIZE,))]
    embedding.codebook = sample[:CODEBOOK_SIZE] * 1.3  # the optimal codebook has a larger variance than the data
    for _ in range(_KMEANS_ITERATIONS):
        assignments = _assign_codes(embedding.codebook, sample)[:, None].expand_as(sample)
        embedding.codebook = embedding.codebook.scatter_reduce(0, assignments, sample, "mean", include_self=False)


def _encode_rows(embedding: PackedEmbedding, rows: Tensor) -> tuple[Tensor, Tensor]:
    """Return the codes and lengths of `rows` under the codebook and mean of `embedding`."""
    codes = _assign_codes(embedding.codebook, _split_directions(embedding, rows))
    direction_norms = embedding.codebook[codes].reshape(rows.shape).norm(dim=1)
    lengths = (rows - embedding.mean).norm(dim=1) / direction_norms
    return codes.reshape(len(rows), embedding.codes.shape[1]).to(torch.uint8), lengths[:, None].half()


def _split_directions(embedding: PackedEmbedding, rows: Tensor) -> Tensor:
    directions: Tensor = functional.normalize(rows - embedding.mean, dim=1) * rows.shape[1] ** 0.5
    return directions.reshape(-1, embedding.codebook.shape[1])


def _assign_codes(codebook: Tensor, points: Tensor) -> Tensor:
    # The nearest centroid c maximizes p·c - c·c/2. numpy computes this several times faster than torch.
    centroids = torch.cat([codebook.T, codebook.square().sum(1)[None] / -2]).numpy()
    chunks = functional.pad(points, (0, 1), value=1).split(512)
    return torch.cat([torch.from_numpy((chunk.numpy() @ centroids).argmax(1)) for chunk in chunks])
