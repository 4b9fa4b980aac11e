from typing import Any

import torch


def _unwrapped(model: Any) -> Any:
    """The model itself, whether or not it is in a DataParallel."""
    return model.module if isinstance(model, torch.nn.DataParallel) else model
