import shutil
from pathlib import Path

import numpy as np
import open_clip
import polars as pl
import pytest
import tiny_models
import torch
import transformers
from PIL import Image
from pytorch_lightning import Trainer
from sklearn.metrics import roc_auc_score

from trustnet import InputError
from trustnet.core.shipped import CONFIGS
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.pretrained import Pretrained
from trustnet.encoding.captions import sentence_windows
from trustnet.features.pictures.group import ImageFeatures
from trustnet.models.consistency.module import ConsistencyModule
from trustnet.models.consistency.pegasus import PegasusWordPiece
from trustnet.models.consistency.summariser import Summariser
from trustnet.models.optimisation import contrastive_loss

pytestmark = pytest.mark.usefixtures("empty_cache")

TEXTS = ["一个红色的圆形", "蓝色"]
LONG = "今天新款手机又有新消息了，还要再等等看。一个红色的圆形！听说足球联赛引起不少讨论，比想象中好。"
VOCABULARY = [
    "[PAD]",
    "[unused1]",
    "[UNK]",
    "今天",
    "天气",
    "今",
    "天",
    "真",
    "好",
    "，",
    "play",
    "##ing",
    "ok",
    "\u2028",
]


def scores(settings, folder, names, texts, precision="float32"):
    features = ImageFeatures(consistency=settings, forgery=None, precision=precision)
    return features.score_pairs(pl.DataFrame({"image": names, "text": texts}), folder)["consistency"].to_numpy()


@torch.no_grad()
def library_logits(name, folder, pictures):
    if name == "open_clip":
        model, prepare = open_clip.create_model_from_pretrained(f"local-dir:{folder}")
        tokens = open_clip.get_tokenizer(f"local-dir:{folder}")(TEXTS)
        return model.eval().get_logits(torch.stack([prepare(picture) for picture in pictures]), tokens)[0]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    padding = (
        {"padding": "max_length", "max_length": 24, "return_attention_mask": False}
        if name == "siglip"
        else {"padding": True}
    )
    tokens = tokenizer(TEXTS, return_tensors="pt", return_token_type_ids=False, **padding)
    pixels = transformers.AutoImageProcessor.from_pretrained(folder)(pictures, return_tensors="pt")
    return transformers.AutoModel.from_pretrained(folder)(**tokens, **pixels).logits_per_image


@pytest.mark.parametrize("name", ["siglip", "chinese_clip", "open_clip"])
def test_scores_are_the_diagonal_of_the_librarys_own_logits(dual_encoders, data, tmp_path, name, monkeypatch):
    monkeypatch.setattr("trustnet.models.inference.cpu_flags", lambda: ["avx512_bf16"])  # for its own attention
    pictures = [Image.open(data / f"images/{number}.jpg").resize((96, 48)) for number in range(2)]
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / f"{number}.png")
    logits = library_logits(name, dual_encoders[name]["encoder"], pictures)
    expected = logits.diagonal()
    assert (expected - logits.fliplr().diagonal()).abs().max() > 0.4  # so the wrong text would show
    for precision, tolerance in (("float32", 0.01), ("bfloat16", 0.2)):
        found = scores(dual_encoders[name], tmp_path, ["0.png", "1.png"], TEXTS, precision)
        np.testing.assert_allclose(found, expected, atol=tolerance)


def test_the_module_predicts_the_scores_of_the_feature(dual_encoders, data, tmp_path):
    names = [Path(shutil.copy(data / f"images/{number}.jpg", tmp_path)).name for number in range(2)]
    pl.DataFrame({"image": names, "text": TEXTS}).write_csv(tmp_path / "pairs.csv")
    module, pairs = (
        ConsistencyModule(**dual_encoders["siglip"], layers=1),
        WindowDataModule(tmp_path / "pairs.csv", ["pairs"]),
    )
    (found,) = Trainer(logger=False).predict(module, pairs)
    np.testing.assert_allclose(found, scores(dual_encoders["siglip"], tmp_path, names, TEXTS), atol=0.01)


def test_a_model_without_weights_is_refused(dual_encoders, data, tmp_path):
    shutil.copy(f"{dual_encoders['open_clip']['encoder']}/open_clip_config.json", tmp_path)
    with pytest.raises(InputError, match="cannot be loaded"):
        scores({"encoder": str(tmp_path), "library": "open_clip"}, data, ["images/0.jpg"], ["a"])


def captioner(settings):
    return ImageFeatures(consistency=settings, forgery=None).readers().pairs.captioner


def test_chinese_clip_reads_52_tokens(dual_encoders):
    assert captioner(dual_encoders["chinese_clip"]).tokenizer([LONG * 3]).lengths().tolist() == [52]


@pytest.mark.parametrize("name", ["siglip", "chinese_clip"])
def test_windows_fit_and_lose_nothing(dual_encoders, name):
    tokenizer = captioner(dual_encoders[name]).tokenizer
    windows = sentence_windows(LONG * 2, tokenizer)
    assert "".join(windows) == LONG * 2
    assert max(tokenizer.lengths(windows)) <= tokenizer.context < tokenizer.lengths([LONG * 2])[0]


def test_a_long_post_scores_as_its_best_window(dual_encoders, data):
    settings = dual_encoders["siglip"]
    short, windows = captioner(settings)([TEXTS[0], LONG])
    assert (short, len(windows)) == ([TEXTS[0]], 3)
    whole, *parts = scores(settings, data, ["images/0.jpg"] * 4, [LONG, *windows])
    assert whole == pytest.approx(max(parts))


def test_the_pegasus_tokenizer_keeps_words_whole(tmp_path):
    tiny_models.pegasus(tmp_path, VOCABULARY)
    tokenizer = PegasusWordPiece(tmp_path / "vocab.txt")
    ids = tokenizer.encode("今天真好，Playing ok 龘", 99)
    assert [VOCABULARY[i] for i in ids] == ["今天", "真", "好", "，", "play", "##ing", "ok", "[UNK]", "[unused1]"]
    assert tokenizer.decode([0, *ids]) == "今天真好，playing ok"
    assert tokenizer.encode("今天真好", 2) == [3, 1]


def test_summaries_do_not_depend_on_their_batch(tmp_path):
    source = Pretrained.pin(tiny_models.pegasus(tmp_path, VOCABULARY))
    summarise, texts = Summariser(source, torch.device("cpu"), torch.float32), ["今天天气真好" * 5, "ok", "playing 好"]
    (together,) = summarise(texts, 6)
    assert together == {text: next(summarise([text], 6))[text] for text in texts}
    assert len(set(together.values())) > 1


def test_only_long_posts_are_summarised_and_only_once(dual_encoders, tmp_path, monkeypatch):
    summariser = tiny_models.pegasus(tmp_path / "pegasus", VOCABULARY)
    settings = dual_encoders["siglip"] | {"long_posts": "summary", "summariser": summariser}
    short, (summary,) = captions = captioner(settings)([TEXTS[0], LONG])
    assert short == [TEXTS[0]]
    assert summary != LONG
    monkeypatch.setattr(Summariser, "__init__", None)
    assert captioner(settings)([TEXTS[0], LONG]) == captions


def test_the_loss_is_clips_where_each_pair_is_distinct():
    logits = torch.randn(5, 5, generator=torch.Generator().manual_seed(0))
    expected = sum(torch.nn.functional.cross_entropy(side, torch.arange(5)) for side in (logits, logits.T)) / 2
    torch.testing.assert_close(contrastive_loss(logits, torch.eye(5, dtype=bool)), expected)
    assert contrastive_loss(logits, torch.ones(5, 5, dtype=bool)) == 0


@pytest.mark.parametrize("name", ["siglip", "chinese_clip", "open_clip"])
def test_fine_tuning_teaches_a_platforms_pairs(run, dual_encoders, data, tmp_path, name):
    folder = shutil.copytree(data / "images", tmp_path / "data")
    pairs = pl.DataFrame(
        {"images": [f"{number}.jpg" for number in range(15)], "text": np.repeat(list("红黄绿蓝紫"), 3)}
    )
    pairs.with_columns(user_id=pl.lit("a")).write_csv(folder / "posts.csv")
    (folder / "users.csv").write_text("user_id\na\n")
    options = [f"--model.{key}={value}" for key, value in dual_encoders[name].items()]
    options += [
        "--model.layers",
        2,
        "--model.learning_rate",
        0.005,
        "--trainer.max_epochs",
        60,
        "--data.validation_share",
        0.2,
    ]
    options += ["--trainer.check_val_every_n_epoch", 60, "--data.path", folder, "--out", tmp_path]
    assert run("fit", "--config", CONFIGS / "consistency.yaml", *options)[0] == 0
    grid = pairs.join(pairs.select("text").unique(), how="cross")
    before, after = (
        roc_auc_score(grid["text"] == grid["text_right"], scores(settings, folder, grid["images"], grid["text_right"]))
        for settings in (dual_encoders[name], {"checkpoint": str(tmp_path / "weights")})
    )
    assert after > max(before, 0.75)
