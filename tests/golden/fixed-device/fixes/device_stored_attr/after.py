"""The device is remembered in __init__ (cuda:0 when there is a GPU) and used to create tensors in forward,
so every replica, and the model after .to(), allocates on that one device."""
import torch
from torch import nn


class LeakyIntegrator(nn.Module):
    def __init__(self, n_in=5, n_units=7, device=None):
        super().__init__()
        self.device = torch.device(device or ("cuda:0" if torch.cuda.is_available() else "cpu"))
        self.n_units = n_units
        self.synapses = nn.Linear(n_in, n_units)

    def forward(self, spikes):
        potential = torch.zeros(spikes.size(0), self.n_units, device=spikes.device)
        leak = torch.linspace(0.5, 0.95, self.n_units).to(spikes.device)
        for step in spikes.unbind(dim=1):
            potential = leak * potential + self.synapses(step)
        return potential


def build():
    return LeakyIntegrator(device="cpu")


def inputs():
    return (torch.rand(4, 6, 5),)
