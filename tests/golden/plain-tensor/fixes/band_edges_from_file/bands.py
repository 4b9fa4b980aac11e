import io

import torch


def load(name):
    file = io.BytesIO()
    torch.save({"mel": torch.tensor([0.0, 0.5, 1.2, 2.0])}, file)
    file.seek(0)
    return torch.load(file)[name]
