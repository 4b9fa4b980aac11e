"""`sigma` is annotated as a tensor, but the sampler passes a float in **kwargs."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.freqs = torch.linspace(1, 2, 4)
        self.fc = nn.Linear(4, 4)

    def forward(self, x: torch.Tensor, sigma: torch.Tensor):
        return self.fc(x) + torch.sin(
            sigma
            * (
                self.freqs.to(sigma.device)
                if isinstance(sigma, torch.Tensor)
                else self.freqs
            )
        )


def build():
    return Net()


def inputs():
    return torch.randn(4, 4), torch.rand(4, 1)


def check(model):
    import sample
    return sample.run(model).tolist()
