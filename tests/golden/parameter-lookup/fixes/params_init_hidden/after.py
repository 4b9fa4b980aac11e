"""A helper called from forward takes the first parameter as a template for the initial state.
It receives only an int, so there is no input tensor in scope to take the device from."""
import torch
from torch import nn


def _replica_parameters(module):
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


class NextEventModel(nn.Module):
    def __init__(self, n_events=12, dim=8, depth=2):
        super().__init__()
        self.dim = dim
        self.depth = depth
        self.events = nn.Embedding(n_events, dim)
        self.rnn = nn.GRU(dim, dim, depth, batch_first=True)
        self.guess = nn.Linear(dim, n_events)

    def init_hidden(self, n_sequences):
        template = next(_replica_parameters(self)).data
        return template.new(self.depth, n_sequences, self.dim).zero_()

    def forward(self, history):
        states, _ = self.rnn(self.events(history), self.init_hidden(history.size(0)))
        return self.guess(states[:, -1])


def build():
    return NextEventModel()


def inputs():
    return (torch.randint(0, 12, (4, 7)),)
