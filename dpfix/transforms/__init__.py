"""The rules, one to a file. A file's name is its rule's, and its docstring the rule's manual."""

from dpfix.transforms import (
    aliased_container,
    back_reference,
    bound_method,
    fixed_device,
    host_tensor,
    lost_state,
    module_container,
    moved_parameter,
    parameter_lookup,
    patched_instance,
    plain_tensor,
    shard_length,
    shared_state,
    split_model,
    ungatherable_output,
    unreduced_loss,
    wrapped_checkpoint,
    wrapped_twice,
    wrapper_attribute,
)

RULES = {
    module.RULE.name: module.RULE
    for module in (
        module_container,
        aliased_container,
        bound_method,
        parameter_lookup,
        patched_instance,
        plain_tensor,
        host_tensor,
        moved_parameter,
        fixed_device,
        lost_state,
        shared_state,
        back_reference,
        split_model,
        wrapper_attribute,
        ungatherable_output,
        unreduced_loss,
        wrapped_checkpoint,
        shard_length,
        wrapped_twice,
    )
}
