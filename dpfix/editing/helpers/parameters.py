import typing
from typing import Any

import torch


def _replica_parameters(module: Any) -> typing.Iterator[torch.Tensor]:
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found: typing.Iterator[Any] = module.parameters()
    if "_former_parameters" in vars(module):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


def _named_parameters(module: Any, *args: Any, **kwargs: Any) -> Any:
    """Like `module.named_parameters()`, which is empty on a replica."""
    if "_former_parameters" not in vars(module):
        return module.named_parameters(*args, **kwargs)

    def own(child: Any) -> Any:
        return vars(child).get("_former_parameters", {}).items()

    return module._named_members(own, *args, **kwargs)


def _own_parameters(module: Any, recurse: bool) -> Any:
    """Like `module.parameters(recurse)`, which is empty on a replica."""
    if "_former_parameters" not in vars(module):
        return module.parameters(recurse)
    return (p for _, p in _named_parameters(module, recurse=recurse))
