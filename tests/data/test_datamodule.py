import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from transformers import AutoTokenizer

from trustnet import read_accounts
from trustnet.core.shipped import CONFIGS
from trustnet.data.batches.batch import KINDS, TEXT_END
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.decoding import Framing, load_image
from trustnet.data.batches.ragged import Ragged, length_buckets
from trustnet.data.batches.sampling import WindowSampler
from trustnet.data.batches.tensors import WindowTensors


@given(st.lists(st.lists(st.integers(1, 99), max_size=6), min_size=1))
def test_padding_keeps_each_row(rows):
    values, mask = Ragged.from_lists(rows).pad(torch.arange(len(rows)).flip(0))
    assert [row[keep].tolist() for row, keep in zip(values, mask, strict=True)] == rows[::-1]
    assert not values[~mask].any()


@given(st.lists(st.integers(0, 50), min_size=1), st.integers(1, 200))
def test_buckets_hold_each_row_once_within_the_budget(lengths, budget):
    lengths = torch.tensor(lengths)
    buckets = length_buckets(lengths, budget)
    assert sorted(torch.cat(buckets).tolist()) == list(range(len(lengths)))
    assert all(len(bucket) == 1 or len(bucket) * lengths[bucket].max() <= budget for bucket in buckets)


@pytest.fixture(scope="module")
def module(data, tiny_bert):
    parts = ["texts", "gaps", "images", "profile"]
    module = WindowDataModule(data, parts, labelled=True, tokenizer=tiny_bert, token_budget=256, batch_size=20)
    module.framing = Framing(16)
    module.setup("fit")
    return module


def test_a_batch_holds_each_accounts_own_posts(module, data, tiny_bert):
    accounts, tokenizer = read_accounts(data), AutoTokenizer.from_pretrained(tiny_bert)
    batch = next(iter(module.predict_dataloader()))
    assert len(batch["texts"]) > 1
    assert all(bucket.values.numel() <= 256 for bucket in batch["texts"])
    texts = [ids[mask].tolist() for bucket in batch["texts"] for ids, mask in zip(*bucket, strict=True)]
    for row, user in enumerate(accounts.users.head(20).rows(named=True)):
        posts = accounts.posts.filter(user_id=user["user_id"]).sort("created_at")
        own = {name: batch[name].values[row][batch[name].mask[row]] for name in ("text_slots", "gaps", "image_slots")}
        assert [texts[slot] for slot in own["text_slots"]] == [tokenizer(text).input_ids for text in posts["text"]]
        np.testing.assert_allclose(own["gaps"], posts["created_at"].diff().dt.total_seconds()[1:] / 60, rtol=1e-6)
        pictures = [load_image(data, name, Framing(16)).tolist() for names in posts["images"] for name in names]
        assert batch["images"][own["image_slots"]].tolist() == pictures
        assert batch["profile"].values[row].tolist() == [user[name] for name in module.tensors.profile_columns]
        assert batch["labels"][row] == (user["label"] != "genuine")


def test_validation_rows_are_kept_out_of_training(module):
    assert sorted([*module.train_rows.tolist(), *module.validation_rows.tolist()]) == list(range(150))
    assert len(module.validation_rows) == 15


def test_workers_give_the_same_batches(module, tmp_path):
    module.tensors.save(tmp_path / "windows.safetensors")
    other = WindowDataModule(
        tmp_path / "windows.safetensors", module.parts, labelled=True, token_budget=256, batch_size=20, workers=1
    )
    other.framing = module.framing
    other.setup("fit")
    torch.testing.assert_close(next(iter(other.val_dataloader())), next(iter(module.val_dataloader())))


def test_unreadable_and_outside_pictures_are_masked(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("data/good.png", "outside.png"):
        Image.new("RGB", (8, 8), "red").save(tmp_path / name)
    (tmp_path / "data/broken.png").write_text("no picture")
    names = ["broken.png", "good.png", "../outside.png", "absent.png"]
    tensors = WindowTensors(
        torch.zeros(1), [], images=Ragged.from_lists([range(4)]), image_folder=str(tmp_path / "data"), image_names=names
    )
    assert tensors.batch(torch.tensor([0]), 1, Framing(8))["image_slots"].mask.tolist() == [[False, True, False, False]]


def test_prepared_tensors_train_without_polars_or_faiss(module, tmp_path):
    module.tensors.save(tmp_path / "windows.safetensors")
    program = (
        "import sys; sys.modules.update(polars=None, faiss=None); from trustnet.cli.main import main; sys.exit(main())"
    )
    options = ["--data.path", tmp_path / "windows.safetensors", "--out", tmp_path / "run", "--trainer.max_epochs", "1"]
    subprocess.run([sys.executable, "-c", program, "fit", "--config", CONFIGS / "sidn.yaml", *options], check=True)
    assert (tmp_path / "run/weights/weights.safetensors").is_file()


def test_the_modalities_of_a_post_stay_aligned(tmp_path):
    posts = {
        "user_id": ["a", "b", "a", "a"],
        "created_at": ["2024-01-01 10:31:07", "2024-01-02 00:05:07", "2024-01-01 10:01:07", "2024-01-01 12:31:07"],
        "text": ["@x hi", "only", None, "last"],
        "is_repost": [False, False, True, False],
        "likes": [3, 1, None, 5],
        "client": ["web", "web", "app", None],
    }
    pl.DataFrame(posts).write_csv(tmp_path / "posts.csv")
    pl.DataFrame({"user_id": ["a", "b"]}).write_csv(tmp_path / "users.csv")
    module = WindowDataModule(tmp_path, ["posts"])
    module.setup("predict")
    batch = next(iter(module.predict_dataloader()))

    def seen(field):
        return np.ma.array(field.values, mask=~field.mask).tolist()

    assert batch["posts"].tolist() == [[True, True, True], [True, False, False]]
    assert seen(batch["gaps"]) == [[None, 30, 120], [None] * 3]
    assert seen(batch["clock"]) == [[601, 631, 751], [5, None, None]]
    assert [KINDS[kind] for kind in seen(batch["kinds"])[0]] == ["repost", "reply", "original"]
    assert [post[0] for post in seen(batch["counts"])[0]] == [None, 3, 5]
    (app, web, unknown), (same, _, _) = seen(batch["clients"])
    assert (app != web, unknown, same) == (True, None, web)
    none, _, last = seen(batch["text_slots"])[0]
    assert none is None
    assert bytes(batch["characters"].take(torch.tensor([last])).values.numpy()).decode("utf-16-le") == "last" + TEXT_END


def test_several_sets_are_joined_as_each_was_prepared(data, clear_set):
    paths = [data, clear_set(30, seed=2)]
    modules = [WindowDataModule(each, ["posts", "profile"]) for each in (paths, paths[1])]
    for module in modules:
        module.setup("fit")
    joined, alone = modules[0].tensors.batch(torch.arange(150, 180)), modules[1].tensors.batch(torch.arange(30))
    for name in ("gaps", "counts", "profile", "text_slots", "profile_text_slots"):
        torch.testing.assert_close(joined[name], alone[name])
    assert joined["characters"].values.equal(alone["characters"].values)


@given(st.integers(1, 12), st.integers(1, 3), st.booleans())
def test_processes_share_out_the_draws_of_one(each, processes, weighted):
    rows = torch.arange(each * processes) + 100
    weights = torch.arange(len(rows)) + 1 if weighted else None
    shares = [list(WindowSampler(rows, 7, weights, None, processes, rank)) for rank in range(processes)]
    assert [draw for step in zip(*shares, strict=True) for draw in step] == list(WindowSampler(rows, 7, weights))


def test_tensors_that_a_release_prepared_still_train(run, tmp_path):
    stored = Path(__file__).parent.parent / "released/v1-weights/prepared.safetensors"
    options = ["--data.path", stored, "--out", tmp_path, "--trainer.max_epochs", 1]
    assert run("fit", "--config", CONFIGS / "sidn.yaml", *options)[0] == 0
    assert (tmp_path / "weights/weights.safetensors").is_file()
