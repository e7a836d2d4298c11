"""Dropout and attention."""

import pytest
import torch

from deixis_models.networks.layers import MIN_DROPOUT_OFFSET_COUNT, Dropout, compute_attention


@pytest.mark.parametrize("element_count", [50_000, 2 * MIN_DROPOUT_OFFSET_COUNT + 1])
def test_dropout_masks_are_uncorrelated_and_preserve_mean(element_count):
    torch.manual_seed(0)
    first, second = (Dropout(0.2)(torch.ones(element_count)) for _ in range(2))
    assert first.unique().tolist() == [0, 1.25]
    assert first.mean().item() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.2**2, abs=0.005)


def test_dropout_mask_depends_only_on_seed():
    def draw_mask(seed):
        torch.manual_seed(seed)
        return Dropout(0.37)(torch.ones(100))  # no other test uses this rate, so the first call fills the cache

    assert torch.equal(draw_mask(0), draw_mask(0))
    assert not torch.equal(draw_mask(0), draw_mask(1))


@pytest.mark.parametrize("has_padding", [False, True])
@pytest.mark.parametrize("past_length", [None, 0, 2])
def test_fused_attention_matches_unfused_attention(has_padding, past_length):
    torch.manual_seed(0)
    inputs, key_count = torch.randn(3, 2, 4, 6), 4 + (past_length or 0)
    padding_mask = torch.arange(key_count) >= torch.tensor([[2], [key_count]]) if has_padding else None
    past_cache = None if past_length is None else list(torch.randn(2, 2, 2, past_length, 3))
    actual = compute_attention(*inputs, 2, padding_mask, past_cache)
    expected = compute_attention(*inputs.double(), 2, padding_mask, past_cache)  # only float32 uses the fused kernel
    torch.testing.assert_close(actual, [tensor.float() for tensor in expected])
