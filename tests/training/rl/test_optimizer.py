import copy

import pytest
import torch
from torch import nn

from workflowbench.training.optimizer_state import optimizer_state, restore_optimizer_state
from workflowbench.training.rl.config import PpoConfig
from workflowbench.training.rl.optimizer import ClippedOptimizer, soap_direction


def optimizer_for(network, name, rate=0.05):
    optimizer = ClippedOptimizer(network, PpoConfig(optimizer=name, max_grad_norm=1e9))
    optimizer.param_groups[0]["lr"] = rate
    return optimizer


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="needs torch 2.9")
@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_takes_the_steps_of_torchs(shape):
    torch.manual_seed(0)
    ours = nn.Linear(*shape, bias=False)
    nn.init.zeros_(ours.weight)
    theirs = copy.deepcopy(ours)
    muon = torch.optim.Muon(theirs.parameters(), 0.05, 0, adjust_lr_fn="match_rms_adamw")
    optimizer = optimizer_for(ours, "muon")
    for gradient in torch.randn(5, *ours.weight.shape):
        optimizer.descend((ours.weight * gradient).sum())
        theirs.weight.grad = gradient
        muon.step()
    assert (ours.weight - theirs.weight).norm() < 0.05 * theirs.weight.norm()  # it has 8 bits


def test_soap_steps_as_far_along_a_weak_axis_of_the_gradients_as_along_a_strong_one():
    torch.manual_seed(0)
    axes, state = torch.linalg.qr(torch.randn(6, 6)).Q, {}
    gradients = torch.randn(900, 4, 6) * torch.logspace(0, -1, 6) @ axes
    steps = torch.stack([soap_direction(gradient, state, 0.5) for gradient in gradients])
    lengths = (steps[600:] @ axes.T).std(dim=(0, 1))
    assert lengths.max() < 1.5 * lengths.min()  # the gradients' differ tenfold


@pytest.mark.parametrize("name", ["adam", "muon", "soap"])
def test_a_restored_optimizer_takes_the_same_steps(name):
    torch.manual_seed(0)
    first, batches = nn.Linear(5, 3), torch.randn(30, 8, 5)
    optimizer = optimizer_for(first, name)
    for batch in batches[:15]:
        optimizer.descend(first(batch).square().mean())
    second = copy.deepcopy(first)
    restored = optimizer_for(second, name)
    restore_optimizer_state(restored, copy.deepcopy(optimizer_state(optimizer)))
    for batch in batches[15:]:
        optimizer.descend(first(batch).square().mean())
        restored.descend(second(batch).square().mean())
    torch.testing.assert_close(first.state_dict(), second.state_dict())


@pytest.mark.parametrize("name", ["muon", "soap"])
def test_a_nan_reaches_the_metrics_and_raises_nothing(name):
    layer = nn.Linear(5, 3)
    optimizer = optimizer_for(layer, name)
    optimizer.descend(layer(torch.full((2, 5), torch.nan)).sum())
    assert torch.tensor(optimizer.take_metrics()["train/grad_norm"]).isnan()
