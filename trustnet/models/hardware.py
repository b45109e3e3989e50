"""The device and number format that this machine runs best."""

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
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"Unknown device {name!r}. Use auto, cpu, cuda or cuda:N.")
    if name != "cpu" and not torch.cuda.is_available():
        raise InputError(f"The device {name} is not available: PyTorch sees no GPU. Use cpu or auto.")
    return torch.device(name)


def pick_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """Half precision only where the hardware has it: emulated, it is slower than float32."""
    if precision not in ("auto", "int8"):
        return getattr(torch, precision)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if cpu_has_bfloat16() else torch.float32


def picks_int8(device: torch.device, precision: Precision) -> bool:
    """Whether linear layers work in 8-bit integers, as is fastest on any x86 CPU since AVX2."""
    is_possible = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))
    if precision == "int8" and not is_possible:
        raise InputError("The precision int8 needs an x86 CPU with AVX2. Use auto.")
    return is_possible and precision in ("auto", "int8")


def cpu_has_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def cpu_has_int8() -> bool:
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni"))
