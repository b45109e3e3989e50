"""bert-base-chinese on real posts, beside transformers, ONNX Runtime and OpenVINO. No side is timed while it loads."""

import os
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.measuring import Row, matrix_peak, scratch_with_empty_cache, timed, times
from trustnet import read_accounts
from trustnet.data.batches.pretrained import Pretrained
from trustnet.features.text.text_encoder import TextEncoder
from trustnet.models.hardware import cpu_flags

BERT = "google-bert/bert-base-chinese@8f23c25b06e129b6c986331a13d8d025a92cf0ea"
MAX_TOKENS = 256
CPU_BATCH = 8  # small, so that a small sample needs little padding
OPERATIONS_A_TOKEN = 2 * 12 * 12 * 768**2  # in its linear layers

States = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


class LastStates(torch.nn.Module):
    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.bert = Pretrained.pin(BERT).load(AutoModel, dtype=dtype)
        self.eval()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.bert(input_ids=ids, attention_mask=mask).last_hidden_state


def sample(data: Path, count: int) -> list[str]:
    """Return distinct posts, so that no side gains from repeats."""
    texts = read_accounts(data).posts["text"].unique().sort()
    return texts.sample(min(count, len(texts)), seed=0).to_list()


def sorted_batches(states: States, texts: list[str], size: int, device: str = "cpu") -> tuple[torch.Tensor, float]:
    """Return mean-pooled vectors from batches sorted by length, and the seconds that they took."""
    tokenizer = Pretrained.pin(BERT).load(AutoTokenizer)

    @torch.inference_mode()
    def encode(texts: list[str]) -> torch.Tensor:
        ids = tokenizer(texts, truncation=True, max_length=MAX_TOKENS).input_ids
        order, vectors = np.argsort(list(map(len, ids))), []
        for rows in np.array_split(order, range(size, len(order), size)):
            batch = tokenizer.pad({"input_ids": [ids[row] for row in rows]}, return_tensors="pt").to(device)
            mask = batch.attention_mask[..., None]
            vectors.append((states(batch.input_ids, batch.attention_mask) * mask).sum(1) / mask.sum(1))
        return torch.cat(vectors).float().cpu()[order.argsort()]

    encode(texts[:8])
    return timed(encode, texts)


def runtimes(folder: Path) -> Iterator[tuple[str, States]]:
    """Yield each other runtime's name and model, on as many threads as PyTorch uses."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    import openvino
    from onnxruntime.quantization import quantize_dynamic

    names, example = (
        ["ids", "mask"],
        (torch.ones(2, 9, dtype=torch.long), torch.tril(torch.ones(2, 9, dtype=torch.long), 6)),
    )
    with warnings.catch_warnings(action="ignore"):
        axes = {name: {0: "texts", 1: "tokens"} for name in names}
        torch.onnx.export(LastStates(), example, folder / "a.onnx", input_names=names, dynamic_axes=axes, dynamo=False)
    has_vnni = bool({"avx_vnni", "avx512_vnni"} & cpu_flags())  # without it, sums of 8-bit products overflow
    quantize_dynamic(folder / "a.onnx", folder / "b.onnx", per_channel=True, reduce_range=not has_vnni)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads = torch.get_num_threads()
    for name, file in {"ONNX Runtime, float32": "a.onnx", "ONNX Runtime, int8": "b.onnx"}.items():
        session = onnxruntime.InferenceSession(folder / file, options)
        yield (
            name,
            lambda ids, mask, own=session: torch.from_numpy(
                own.run(None, {"ids": ids.numpy(), "mask": mask.numpy()})[0]
            ),
        )
    compiled = openvino.compile_model(folder / "a.onnx", "CPU", {"INFERENCE_NUM_THREADS": threads})
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    yield f"OpenVINO, {precision}", lambda ids, mask: torch.from_numpy(compiled([ids.numpy(), mask.numpy()])[0])


def bert(data: Path, device: str) -> Iterator[Row]:
    with scratch_with_empty_cache() as folder:
        ours = TextEncoder.mean_pooled(Pretrained.pin(BERT), MAX_TOKENS, device)
        runner, on_gpu = ours.runner, ours.runner.device.type == "cuda"
        texts = sample(data, 50_000 if on_gpu else 240)
        ours.encode([f"{text}!" for text in texts[: len(texts) // 50]])
        (vectors, cold), warm = timed(ours.encode, texts), timed(ours.encode, texts)[1]
        plain = LastStates(torch.float16 if on_gpu else torch.float32).to(runner.device)
        reference, seconds = sorted_batches(plain, texts, 256 if on_gpu else CPU_BATCH, str(runner.device))

        def agreement(found: torch.Tensor) -> str:
            cosine = torch.cosine_similarity(found, reference)
            return f"cosine {cosine.mean():.3f}, least {cosine.min():.3f}"

        def rate(taken: float) -> str:
            return f"{len(texts) / taken:,.0f} posts/s"

        tokens = int(ours.tokenizer(texts).lengths().sum())
        work, kind = f"`bert-base-chinese`, {tokens / len(texts):.0f} tokens a post", "float16" if on_gpu else "float32"
        note = agreement(torch.from_numpy(vectors))
        if not runner.int8:
            peak = matrix_peak(runner.device, runner.dtype)
            note += f"; {OPERATIONS_A_TOKEN * tokens / cold / peak:.0%} of the peak of {peak / 1e9:,.0f} GOP/s"
        yield Row(work, rate(cold), f"{rate(seconds)}, sorted {kind} batches", times(seconds, cold), note)
        yield Row("the same, cached", rate(warm))
        for name, states in runtimes(folder) if not on_gpu and find_spec("openvino") else ():
            found, taken = sorted_batches(states, texts, CPU_BATCH)
            yield Row("the same", "", f"{rate(taken)}, {name}", times(taken, cold), f"theirs: {agreement(found)}")
