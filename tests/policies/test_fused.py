"""Each compiled step against its plain twin, with gradients."""

import numpy as np
import pytest
import torch

from muster.policies import packed
from muster.policies.fused.read import FusedRead
from muster.policies.packed import Encoder, Packing, Read, Scorer, plain_read, total


@pytest.mark.parametrize("width", [16, 24])
@pytest.mark.parametrize(("decisions", "share_real", "depth"), [(3, 0.0, 1), (5, 0.5, 2), (90, 0.7, 3)])
def test_the_fused_steps_equal_the_plain_ones(decisions, share_real, depth, width, monkeypatch):
    """The largest case spans several blocks, and the smallest has no entries at all."""
    torch.manual_seed(decisions)
    layers = torch.nn.ModuleList([Encoder(5, width, depth), Read(width, 2), Scorer(width, width)]).double()
    for weights in layers.parameters():
        weights.data += 0.2 * torch.randn_like(weights)
    table, mask = torch.randn(decisions, 7, 5).double(), torch.rand(decisions, 7) < share_real
    owners = torch.randn(decisions, width).double().requires_grad_()

    def outputs_and_gradients():
        (encoder, read, scorer), rows = layers, Packing.of(mask)
        entries = encoder.encode(table, rows)
        context = read(owners, entries, rows.owner) + total(entries, rows.owner, decisions)
        scores = scorer(entries, context, rows.owner)
        loss = scores.sin().sum() + context.cos().sum()
        return entries, read.weights(), context, scores, *torch.autograd.grad(loss, [owners, *layers.parameters()])

    fused = outputs_and_gradients()
    assert "Fused" in fused[0].grad_fn.name()
    monkeypatch.setattr(packed, "is_fusable", lambda *_: False)
    torch.testing.assert_close(fused, outputs_and_gradients())


@pytest.mark.parametrize("shift", [-500, 500])
@pytest.mark.parametrize("read", [FusedRead.apply, plain_read])
def test_a_read_still_attends_when_all_its_scores_drift(read, shift):
    entries = torch.zeros(2, 1, 8, dtype=torch.float64)
    entries[..., 0], entries[1, 0, 1] = shift, np.log(3)
    _, weights = read(torch.ones(1, 1, 8).double(), entries, torch.tensor([0, 0]))
    assert weights[:, 0].tolist() == pytest.approx([0.25, 0.75])
