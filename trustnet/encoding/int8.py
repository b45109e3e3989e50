"""Linear layers in 8-bit integers, for CPUs."""

from collections import Counter

import torch
from torch import Tensor, nn

from trustnet.models.hardware import cpu_has_int8
from trustnet.models.network import Backbone

_MIDDLE = 128  # oneDNN multiplies unsigned inputs by signed weights
_BITS_OF = {torch.bfloat16: (torch.int16, 0x7FFF), torch.float32: (torch.int32, 0x7FFFFFFF)}  # all but the sign


class Quantiser:
    """Rounds the input of one or more layers. Each token has its own scale, so no result depends on its batch."""

    def __init__(self, example: Tensor, is_shared: bool) -> None:
        # A few channels are far louder than the rest, and would leave those no digits. As in SmoothQuant, half of
        # that loudness moves into the weights.
        peaks = example.flatten(0, -2).abs().amax(0).float()
        self.damping = (peaks / peaks.median().clamp(min=1e-6)).clamp(min=1).rsqrt().to(example.dtype)
        self.is_shared = is_shared
        self._last: tuple[Tensor, Tensor, Tensor] | None = None

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The query, key and value layers read one tensor in turn, which is rounded once."""
        if self._last is not None and self._last[0] is inputs:
            return self._last[1:]
        damped, (integer, magnitude) = inputs.to(self.damping.dtype) * self.damping, _BITS_OF[self.damping.dtype]
        # Positive floats order as their bits do, and integers are compared faster.
        peaks = (damped.view(integer) & magnitude).amax(-1, True).view(damped.dtype)
        scales = peaks.clamp_(min=1e-6) / 126
        values = damped.div_(scales).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(_MIDDLE)
        self._last = (inputs, values, scales) if self.is_shared else None
        return values, scales


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, quantiser: Quantiser) -> None:
        super().__init__()
        self.weight, self.bias, self._quantise = linear.weight, linear.bias, quantiser
        weight = linear.weight.detach().float() / quantiser.damping
        # Without VNNI, pairs of products are added in 16 bits, which only 7-bit weights cannot overflow.
        self._scales = weight.abs().amax(1).clamp(min=1e-8) / (127 if cpu_has_int8() else 63)
        self._packed = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round().to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, inputs: Tensor) -> Tensor:
        values, scales = self._quantise(inputs)
        sums = torch.ops.onednn.qlinear_pointwise(
            values, 1.0, _MIDDLE, self._packed, self._scales, self._zeros, None, 1.0, 0, scales.dtype, "none", [], ""
        )
        return sums.mul_(scales) if self.bias is None else torch.addcmul(self.bias, sums, scales, out=sums)


@torch.no_grad()
def quantise_linear_layers(backbone: Backbone, narrowest: int) -> None:
    """Those that the backbone's rehearsal reaches."""
    layers = {
        module: name
        for name, module in backbone.named_modules()
        if type(module) is nn.Linear and min(module.in_features, module.out_features) >= narrowest
    }
    seen: dict[nn.Linear, Tensor] = {}
    hooks = [layer.register_forward_pre_hook(lambda own, inputs: seen.update({own: inputs[0]})) for layer in layers]
    if layers:
        backbone.eval().rehearse(torch.Generator().manual_seed(0))
    for hook in hooks:
        hook.remove()
    readers = Counter(map(id, seen.values()))
    quantisers = {id(example): Quantiser(example, readers[id(example)] > 1) for example in seen.values()}
    for layer, example in seen.items():
        backbone.set_submodule(layers[layer], Int8Linear(layer, quantisers[id(example)]))
