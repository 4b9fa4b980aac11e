"""The export script folds batch norm with torch.fx's `fuse`, which traces symbolically."""
import torch
import torch.nn as nn


class Net(nn.Module):
    def __init__(self, device):
        super().__init__()
        self.freqs = torch.linspace(1, 2, 4, device=device)
        self.fc = nn.Linear(4, 4)

    def forward(self, x: torch.Tensor, t: torch.Tensor):
        return self.fc(x) + torch.sin(
            t
            * (
                self.freqs.to(t.device)
                if isinstance(t, torch.Tensor) and t.is_cuda
                else self.freqs
            )
        )


def build():
    return Net(torch.device("cuda" if torch.cuda.is_available() else "cpu"))


def inputs():
    return torch.randn(4, 4), torch.rand(4, 1)


def check(model):
    import export
    return export.folded(model)(torch.ones(4, 4), torch.ones(4, 1)).tolist()
