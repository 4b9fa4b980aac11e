"""A plotting script maps the model over plain floats."""
import torch
import torch.nn as nn


class Spectrum(nn.Module):
    def __init__(self):
        super().__init__()
        self.freqs = torch.tensor([1.0, 2.0, 4.0, 8.0])
        self.fc = nn.Linear(4, 1)

    def forward(self, angle):
        return self.fc(
            torch.sin(
                (
                    self.freqs.to(angle.device)
                    if isinstance(angle, torch.Tensor)
                    else self.freqs
                )
                * angle
            )
        )


def build():
    return Spectrum()


def check(model):
    import plot
    return plot.curve(model)


def inputs():
    return (torch.rand(4, 1),)
