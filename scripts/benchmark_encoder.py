"""Time the text encoder, cold, beside length-sorted float32 batches of the same posts.

python scripts/benchmark_encoder.py DATA [--encoder NAME] [--posts N]
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from jsonargparse import auto_cli
from transformers import AutoModel, AutoTokenizer

from trustnet import read_accounts
from trustnet.data.pretrained import Pretrained
from trustnet.features.encoder import TextEncoder

MAX_TOKENS = 256


def sorted_batches(source: Pretrained, texts: list[str], device: torch.device) -> tuple[np.ndarray, float]:
    """The usual recipe, written against transformers alone."""
    tokenizer, model = source.load(AutoTokenizer), source.load(AutoModel, dtype=torch.float32).to(device)
    start = time.perf_counter()
    order = np.argsort([len(ids) for ids in tokenizer(texts, truncation=True, max_length=MAX_TOKENS).input_ids])
    vectors = np.zeros((len(texts), model.config.hidden_size), np.float32)
    for rows in np.array_split(order, range(32, len(order), 32)):
        batch = tokenizer(
            [texts[row] for row in rows], padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        ).to(device)
        with torch.inference_mode():
            mask = batch.attention_mask[..., None]
            vectors[rows] = ((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)).cpu()
    return vectors, time.perf_counter() - start


def timed(encoder: TextEncoder, texts: list[str]) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return encoder.encode(texts), time.perf_counter() - start


def main(data: Path, encoder: str = "google-bert/bert-base-chinese", posts: int = 2000, device: str = "auto") -> None:
    """Both sides get the same random sample of unchanged posts. Neither is timed while it loads its model."""
    everything = read_accounts(data).posts["text"]
    texts = everything.sample(min(posts, len(everything)), seed=0).to_list()
    source = Pretrained.pin(encoder)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRUSTNET_CACHE"] = cache
        ours = TextEncoder.mean_pooled(source, MAX_TOKENS, device)
        ours.encode(["loads the model"])
        vectors, cold = timed(ours, texts)
        _, warm = timed(ours, texts)
    reference, baseline = sorted_batches(source, texts, ours.runner.device)
    cosine = torch.cosine_similarity(torch.from_numpy(vectors), torch.from_numpy(reference))
    print(f"{len(texts):,} posts ({len(set(texts)):,} distinct), {ours.runner.device}, {ours.runner.dtype}")
    for name, seconds in (("sorted float32 batches", baseline), ("trustnet, cold", cold), ("trustnet, cached", warm)):
        print(f"{name:24}{len(texts) / seconds:10,.1f} posts/s{baseline / seconds:10,.2f}x")
    print(f"cosine to float32: mean {cosine.mean():.5f}, least {cosine.min():.5f}")


if __name__ == "__main__":
    auto_cli(main)
