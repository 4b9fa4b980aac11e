"""A Function that torch applies inside an operator sees no pretend devices."""

import torch
from torch import nn

from dpfix.verify import assert_replicates


@torch.library.custom_op("dpfix_test::product", mutates_args=())
def product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return a * b


product.register_autograd(
    lambda ctx, gradient: (gradient * ctx.saved_tensors[1], gradient * ctx.saved_tensors[0]),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


class Gated(nn.Linear):
    def forward(self, x):
        return product(super().forward(x), x)


def test_a_custom_operator_with_a_backward_replicates():
    assert_replicates(Gated(3, 3), torch.randn(4, 3))
