"""Selection of the device and the precision."""

import re
from functools import cache
from pathlib import Path
from typing import Literal

import torch

from trustnet.core.errors import InputError

Precision = Literal["auto", "float32", "bfloat16", "float16", "int8"]

MIXED_PRECISION: dict[torch.dtype, Literal["32-true", "bf16-mixed", "16-mixed"]] = {
    torch.float32: "32-true",
    torch.bfloat16: "bf16-mixed",
    torch.float16: "16-mixed",
}


def pick_device(name: str = "auto") -> torch.device:
    """Return the named device, or raise `InputError` if it does not exist.

    Args:
        name: `cpu`, `cuda`, `cuda:N`, or `auto` for a GPU if there is one.
    """
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not (match := re.fullmatch("cpu|cuda(?::(0|[1-9][0-9]*))?", name)):
        raise InputError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    if name != "cpu" and not torch.cuda.is_available():
        raise InputError(f"The device {name} is not available: PyTorch sees no GPU. Use cpu or auto.")
    if match[1] and int(match[1]) >= (count := torch.cuda.device_count()):
        raise InputError(f"The device {name} does not exist. Use {' or '.join(f'cuda:{n}' for n in range(count))}.")
    return torch.device(name)


def pick_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """Return the floating-point type of a pretrained model.

    Args:
        device: Where the model runs.
        precision: `auto` and `int8` take half precision only where the hardware has it, since emulation is slow.
    """
    if precision not in ("auto", "int8"):
        return getattr(torch, precision)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if "avx512_bf16" in cpu_flags() else torch.float32


def picks_int8(device: torch.device, precision: Precision) -> bool:
    """Return whether the linear layers of encoders are quantised to int8.

    Args:
        device: Where the model runs.
        precision: `auto` quantises where that is possible. `int8` raises `InputError` where it is not.
    """
    has_avx2 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    is_possible = has_avx2 and hasattr(torch, "quantize_per_channel")  # PyTorch plans to remove it
    if precision == "int8" and not is_possible:
        raise InputError("The precision int8 needs an x86 CPU with AVX2, and PyTorch's quantised tensors. Use auto.")
    return is_possible and precision in ("auto", "int8")


@cache
def cpu_flags() -> frozenset[str]:
    """Return the CPU's instruction sets as Linux names them, or none on another system."""
    path = Path("/proc/cpuinfo")  # torch.cpu.get_capabilities needs PyTorch 2.13
    return frozenset(path.read_text().split() if path.is_file() else ())
