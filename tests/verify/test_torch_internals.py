"""What the code that dpfix writes relies on in PyTorch. A failure here means that it is unsafe."""

import pytest
import torch
from torch import nn
from torch.nn.parallel import replicate

from dpfix.verify import two_devices
from dpfix.verify.simulation import SimulatedDevices


@pytest.fixture
def pair():
    """A model and its replica on the second device."""
    with two_devices(SimulatedDevices()):
        model = nn.Sequential(nn.Linear(2, 2))
        model.register_buffer("scale", torch.ones(2), persistent=False)
        model.aliases = [model[0]]
        yield model, replicate(model.cuda(), [0, 1])[1]


def test_a_replica_lists_its_copies_in_former_parameters(pair):
    model, replica = pair
    former = replica[0]._former_parameters
    assert list(former) == ["weight", "bias"]
    assert former["weight"] is replica[0].weight
    assert not hasattr(model[0], "_former_parameters")


def test_a_replica_has_no_parameters(pair):
    _, replica = pair
    assert replica[0]._parameters == {}
    assert list(replica.parameters()) == []


def test_a_replica_has_its_own_children_and_shares_other_attributes(pair):
    model, replica = pair
    assert list(replica._modules) == list(model._modules)
    assert replica._modules["0"] is not model._modules["0"]
    assert vars(replica)["aliases"] is model.aliases


def test_a_buffer_that_is_not_persistent_is_copied_but_not_saved(pair):
    model, replica = pair
    assert replica.scale.get_device() == 1
    assert "scale" not in model.state_dict()


class Flagged(nn.Module):
    __constants__ = ("doubles",)
    doubles = False

    def forward(self, x):
        return 2 * x if self.doubles else x


@pytest.mark.filterwarnings("ignore:.*torch.jit.script.*")
def test_constants_let_a_flag_with_a_class_default_be_scripted():
    plain, doubling = Flagged(), Flagged()
    doubling.doubles = True
    assert [torch.jit.script(each)(torch.ones(1)).item() for each in (plain, doubling)] == [1, 2]
