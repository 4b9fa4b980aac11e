from typing import Any, Iterator

import torch


def _replica_parameters(module: Any) -> Iterator[torch.nn.Parameter]:
    """Like `module.parameters()`, which is empty on a DataParallel replica."""
    found: Iterator[Any] = module.parameters()
    if hasattr(module, "_former_parameters"):
        own = (vars(m).get("_former_parameters", {}) for m in module.modules())
        found = (p for p in {p: None for ps in own for p in ps.values()})
    return found


def _named_parameters(module: Any, *args: Any, **kwargs: Any) -> Any:
    """Like `module.named_parameters()`, which is empty on a replica."""
    if not hasattr(module, "_former_parameters"):
        return module.named_parameters(*args, **kwargs)

    def own(child: Any) -> Any:
        return vars(child).get("_former_parameters", {}).items()

    return module._named_members(own, *args, **kwargs)


def _own_parameters(module: Any, recurse: bool) -> Any:
    """Like `module.parameters(recurse)`, which is empty on a replica."""
    if not hasattr(module, "_former_parameters"):
        return module.parameters(recurse)
    return (p for _, p in _named_parameters(module, recurse=recurse))
