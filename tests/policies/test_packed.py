"""Attention over flat lists, against attention over the padded table."""

import numpy as np
import pytest
import torch

from muster.policies.packed import Packing, attend


@pytest.mark.parametrize(("decisions", "share_real"), [(3, 0.0), (5, 0.5), (90, 0.7)])
def test_a_read_is_that_of_the_padded_table(decisions, share_real):
    torch.manual_seed(decisions)
    queries, table = torch.randn(decisions, 2, 8).double(), torch.randn(decisions, 7, 2, 8).double()
    mask = torch.rand(decisions, 7) < share_real
    scores = (queries[:, None] * table).sum(-1).masked_fill(~mask[..., None], -torch.inf)
    weights = scores.softmax(1).nan_to_num()
    rows = Packing.of(mask)
    reads, packed_weights = attend(queries, rows.pack(table), rows.owner)
    torch.testing.assert_close(rows.unpack(packed_weights), weights)
    torch.testing.assert_close(reads, (weights[..., None] * table).sum(1))


@pytest.mark.parametrize("shift", [-500, 500])
def test_a_read_still_attends_when_all_its_scores_drift(shift):
    entries = torch.zeros(2, 1, 8, dtype=torch.float64)
    entries[..., 0], entries[1, 0, 1] = shift, np.log(3)
    _, weights = attend(torch.ones(1, 1, 8).double(), entries, torch.tensor([0, 0]))
    assert weights[:, 0].tolist() == pytest.approx([0.25, 0.75])
