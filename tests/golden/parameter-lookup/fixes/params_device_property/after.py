"""A base class defines a device property from next(self.parameters()); a subclass reads it in forward.
The base class owns no parameter that could be named instead."""
import torch
from torch import nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class AudioModel(nn.Module):
    @property
    def device(self):
        return next(_replica_parameters(self)).device


class FrameTagger(AudioModel):
    def __init__(self, frame=16, n_tags=3):
        super().__init__()
        self.frame = frame
        self.tagger = nn.Linear(frame // 2 + 1, n_tags)

    def forward(self, wave):
        taper = torch.hamming_window(self.frame, device=self.device)
        frames = wave.unfold(-1, self.frame, self.frame // 2) * taper
        return self.tagger(torch.fft.rfft(frames).abs())


def build():
    return FrameTagger()


def inputs():
    return (torch.randn(4, 64),)
