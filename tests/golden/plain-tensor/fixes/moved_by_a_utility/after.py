"""A utility moves every loose tensor to the GPU; the time step stays a scalar on the host."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.freqs = torch.linspace(1, 2, 4)
        self.fc = nn.Linear(4, 4)

    def forward(self, x, t):
        phase = t.unsqueeze(-1).squeeze(-1) * (
            self.freqs.to(t.device)
            if isinstance(t, torch.Tensor) and t.is_cuda
            else self.freqs
        )
        return self.fc(x) + phase.sin()


def build():
    return Net()


def inputs():
    return torch.randn(4, 4), torch.rand(4, 1)


def check(model):
    import utils
    from dpfix.verify import two_devices
    with two_devices():
        model = utils.to_device(model, 'cuda')
        return model(torch.ones(4, 4).cuda(), torch.tensor(0.5)).tolist()
