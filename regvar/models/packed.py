"""Linear layers for inference on a CPU, where a few rows at a time spend most of their time fetching weights."""

import torch
from torch import Tensor, nn


class Packed(nn.Module):
    """Weights stored in 16 bits and laid out for the kernel; inputs and sums stay float32. It has no gradient."""

    weight = None  # transformers looks for it

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weights = torch.ops.quantized.linear_prepack_fp16(layer.weight, layer.bias)

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16.default(x, self.weights)


def pack(module: nn.Module) -> None:
    """Replace each of its linear layers, on the CPUs that torch has the kernel for."""
    for name, child in module.named_children():
        if not isinstance(child, nn.Linear):
            pack(child)
        elif child.weight.is_cpu and torch.backends.quantized.engine == "x86":
            setattr(module, name, Packed(child))


def unmap(module: nn.Module) -> None:
    """Copy its weights out of their file. While any is mapped, all that was read from the file stays in memory."""
    for tensor in module.parameters():
        tensor.data = tensor.data.clone()
