"""Dynamic int8 quantisation of linear layers on x86 CPUs, with SmoothQuant and a scale for each token."""

import warnings
from collections import Counter

import torch
from torch import Tensor, nn

from trustnet.core.memory import discard_pages
from trustnet.models.network import Backbone


class TokenScaler:
    """Scales each token into one fixed range, so that its rounding does not depend on its batch.

    Args:
        example: The layer's input during calibration.

    Attributes:
        is_shared: Whether several layers read this input, as query, key and value do. It is then scaled once.
    """

    def __init__(self, example: Tensor) -> None:
        tokens = example.flatten(0, -2).float()
        # SmoothQuant: outlier channels would use up the range, so half of their size moves into the weights.
        peaks = tokens.abs().amax(0)
        self.smoothing = (peaks / peaks.median().clamp(min=1e-6)).clamp(min=1).rsqrt()
        # The range ends at 1. After GELU it needs little room below zero.
        smoothed = tokens * self.smoothing
        self._low = float((smoothed.amin(1) / smoothed.amax(1).clamp(min=1e-6)).median().clamp(-1, -0.01))
        self._range = torch.linspace(self._low, 1, len(peaks)) * 1.001
        self.is_shared = False
        self._last: tuple[Tensor, Tensor, Tensor] | None = None

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return a row for each token of `inputs` and one more that spans the range, and the tokens' scales."""
        if self._last is not None and self._last[0] is inputs:
            return self._last[1:]
        tokens = inputs.flatten(0, -2)
        rows = torch.empty(len(tokens) + 1, tokens.shape[1])
        rows[-1] = self._range  # PyTorch takes its range from the extremes of the whole batch
        smoothed = torch.mul(tokens, self.smoothing, out=rows[:-1])
        scales = torch.maximum(smoothed.amax(1, True), smoothed.amin(1, True) / self._low).clamp_(min=1e-6)
        smoothed.mul_(scales.reciprocal())
        self._last = (inputs, rows, scales) if self.is_shared else None
        return rows, scales


class Int8Linear(nn.Module):
    """PyTorch's dynamically quantised linear layer, on inputs that are scaled token by token.

    Args:
        linear: The layer to replace.
        scaler: The scaler of its input.
    """

    def __init__(self, linear: nn.Linear, scaler: TokenScaler) -> None:
        super().__init__()
        self.bias, self._scaler = linear.bias, scaler
        self.weight = nn.Parameter(linear.weight.new_empty(0), requires_grad=False)  # models read its type
        weight = linear.weight.detach().float() / scaler.smoothing
        scales = weight.abs().amax(1).clamp(min=1e-8) / 127
        with warnings.catch_warnings():
            # Its successor, torchao, has no fast kernel for AVX2.
            warnings.filterwarnings("ignore", ".*deprecated")
            rounded = torch.quantize_per_channel(
                weight, scales, torch.zeros(len(weight), dtype=torch.long), 0, torch.qint8
            )
            self.product = torch.ao.nn.quantized.dynamic.Linear(1, 1)  # at full size it would pack zeros first
        self.product.set_weight_bias(rounded, None)

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = self._scaler(inputs)
        sums = self.product(rows)[:-1]
        outputs = sums.mul_(scales) if self.bias is None else torch.addcmul(self.bias, sums, scales, out=sums)
        return outputs.to(self.weight.dtype).unflatten(0, inputs.shape[:-1])


@torch.no_grad()
def quantise_linear_layers(backbone: Backbone, min_width: int) -> None:
    """Replace the linear layers that the backbone's calibration pass reaches. The replaced ones lose their weights.

    Args:
        backbone: Changed in place.
        min_width: Layers with fewer inputs or outputs stay as they are.
    """
    layers = {
        module: name
        for name, module in backbone.named_modules()
        if type(module) is nn.Linear and min(module.in_features, module.out_features) >= min_width
    }
    scalers: dict[nn.Linear, TokenScaler] = {}
    last: tuple[Tensor, TokenScaler] | None = None

    def calibrate(layer: nn.Linear, inputs: tuple[Tensor, ...]) -> None:
        nonlocal last
        if last and last[0] is inputs[0]:
            last[1].is_shared = True
        else:
            last = inputs[0], TokenScaler(inputs[0])
        scalers[layer] = last[1]

    hooks = [layer.register_forward_pre_hook(calibrate) for layer in layers]
    if layers:
        backbone.eval().calibrate(torch.Generator().manual_seed(0))
    for hook in hooks:
        hook.remove()
    owners = Counter(tensor.data_ptr() for _, tensor in backbone.named_parameters(remove_duplicate=False))
    for layer, scaler in scalers.items():
        backbone.set_submodule(layers[layer], Int8Linear(layer, scaler))
        # Weights are views of one mapped file, so dropping one frees nothing. A tied one is still in use.
        if owners[layer.weight.data_ptr()] == 1 and layer.weight.is_contiguous():
            discard_pages(layer.weight.data_ptr(), layer.weight.nbytes)
