import torch

class Extractor:
    def __init__(self, device):
        self.net = torch.nn.Linear(4, 4).to(device).requires_grad_(False)

    def __call__(self, x):
        return self.net(x)
