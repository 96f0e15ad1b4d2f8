import torch

from muster.training.adam import Adam


def test_it_takes_the_very_steps_of_torchs_own():
    ours, theirs = (torch.nn.Parameter(torch.arange(6.0)) for _ in range(2))
    own, reference = Adam((0.9, 0.99), 1e-5), torch.optim.Adam([theirs], 0.1, (0.9, 0.99), 1e-5, fused=True)
    for step in range(5):
        ours.grad, theirs.grad = (torch.sin(each.detach() * step) for each in (ours, theirs))
        with torch.no_grad():
            own.step([ours, torch.nn.Parameter(torch.ones(1))], 0.1)
        reference.step()
    assert torch.equal(ours, theirs)
