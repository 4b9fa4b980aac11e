"""The mask is cast to next(self.parameters()).dtype, which raises StopIteration on a replica.
Both inputs are integer tensors, so neither input's dtype is a valid substitute."""
import torch
from torch import nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class MaskedBagOfWords(nn.Module):
    def __init__(self, vocab_size=30, dim=8):
        super().__init__()
        self.words = nn.Embedding(vocab_size, dim)
        self.salience = nn.Linear(dim, 1)

    def forward(self, token_ids, keep):
        keep = keep.to(dtype=next(_replica_parameters(self)).dtype)
        penalty = (keep - 1) * torch.finfo(keep.dtype).max
        vectors = self.words(token_ids)
        weights = (self.salience(vectors).squeeze(-1) + penalty).softmax(dim=-1)
        return torch.einsum("bt,btd->bd", weights, vectors)


def build():
    return MaskedBagOfWords()


def inputs():
    lengths = torch.tensor([6, 4, 5, 2])
    return (torch.randint(0, 30, (4, 6)), (torch.arange(6) < lengths[:, None]).long())
