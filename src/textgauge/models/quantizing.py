"""Runs a network's linear layers on 8-bit integers, which a processor multiplies about twice as fast."""

import copy
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

import torch

from textgauge.core.errors import InputError
from textgauge.models.loading import DEVICE_VARIABLE

# Without VNNI, x86 adds two products in 16 bits. Weights of 7 bits cannot overflow that.
_GREATEST_WEIGHT = 63
_GREATEST_INPUT = 255
_TINY = 1e-12
# Shows what each layer's inputs are like. It is fixed, so that no score depends on the other texts.
_SAMPLE = (
    "The council said on Monday that the old bridge, which opened in 1924, would close for two years.",
    "I don't know why she left so early; perhaps the children were tired and wanted to go home.",
    "Prices rose by 3.5 percent last month, although most economists had expected them to fall.",
    "How do you cook rice without a lid? Add more water, and keep the heat low!",
)


class _IntegerLinear(torch.nn.Module):  # type: ignore[misc]
    """A linear layer on 8-bit integers, with a scale for each token.

    PyTorch's dynamic quantization has one scale for the whole batch, which is less exact, and makes a
    text's score depend on the other texts.
    """

    def __init__(self, linear: torch.nn.Linear, sample: torch.Tensor) -> None:
        super().__init__()
        self.weight = linear.weight  # Some networks look up its type.
        # A few inputs are always far larger than the rest, and would use up the range. Their usual value
        # moves into the bias, and part of their spread into the weights (SmoothQuant: Xiao et al., 2023).
        centre = sample.median(dim=0).values
        spread = (sample - centre).abs().mean(dim=0)
        spread = (spread + spread.mean()).clamp_min(_TINY).sqrt()
        self.gain, self.shift = 1 / spread, -centre / spread
        weight = linear.weight * spread
        self.scales = weight.abs().amax(dim=1).clamp_min(_TINY) / _GREATEST_WEIGHT
        whole = weight.div_(self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self.zeros = torch.zeros(len(whole), dtype=torch.int64)
        self.offsets = torch.stack([whole.sum(dim=1) * self.scales, linear(centre)])

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = torch.addcmul(self.shift, inputs.reshape(-1, inputs.shape[-1]), self.gain)
        least = rows.amin(dim=1, keepdim=True)
        step = (rows.amax(dim=1, keepdim=True) - least).clamp_min_(_TINY) / _GREATEST_INPUT
        # PyTorch converts floats to bytes slowly, unless it goes through integers.
        whole = torch.addcmul(0.5 - least / step, rows, 1 / step, out=rows).to(torch.int32).to(torch.uint8)
        product: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        # As rows = step * whole + least, the result is step * product + least * (sum of weights) + bias.
        product.mul_(step).addmm_(torch.cat([least, torch.ones_like(least)], dim=1), self.offsets)
        return product.view(*inputs.shape[:-1], -1)


@lru_cache(maxsize=2)
def quantized(network: Any, tokenizer: Any) -> Any:
    """Return a copy with integer linear layers. It shares the rest, and the network stays usable."""
    if next(network.parameters()).device.type != "cpu":
        raise InputError(f"precision=int8 is for the processor. Leave it out, or set {DEVICE_VARIABLE}=cpu.")
    try:
        _IntegerLinear(torch.nn.Linear(8, 8).requires_grad_(False), torch.eye(8))(torch.eye(8))
    except (AttributeError, RuntimeError):
        raise InputError("this build of PyTorch cannot run precision=int8. Leave it out.") from None
    replaced: dict[int, Any] = {id(weight): weight for weight in network.parameters()}
    for linear, sample in _sample_inputs(network, tokenizer).items():
        replaced[id(linear)] = _IntegerLinear(linear, sample)
    return copy.deepcopy(network, replaced)


def _sample_inputs(network: Any, tokenizer: Any) -> dict[torch.nn.Linear, torch.Tensor]:
    """Run the sample texts through the network, and return what each linear layer was given."""
    inputs: dict[torch.nn.Linear, list[torch.Tensor]] = {}

    def record(linear: Any, arguments: tuple[torch.Tensor, ...]) -> None:
        inputs.setdefault(linear, []).append(arguments[0].reshape(-1, linear.in_features))

    with ExitStack() as hooks:
        for module in network.modules():
            if type(module) is torch.nn.Linear:
                hooks.enter_context(module.register_forward_pre_hook(record))
        for text in _SAMPLE:
            network(input_ids=torch.tensor([tokenizer(text)["input_ids"]]))
    return {linear: torch.cat(batches) for linear, batches in inputs.items()}
