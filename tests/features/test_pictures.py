import io
import logging
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from PIL import Image

import trustnet
from trustnet import Detector, read_accounts
from trustnet.data.batches import decoding
from trustnet.data.batches.decoding import decode_picture
from trustnet.data.io.picture_files import read_picture
from trustnet.data.windows import cut_windows
from trustnet.features.pictures.group import ImageFeatures
from trustnet.report.thumbnails import thumbnails

RED_OVER_BLUE = Image.fromarray(np.repeat([[[255, 0, 0]] * 16, [[0, 0, 255]] * 16], 16, 0).astype(np.uint8))


def encoded(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(RED_OVER_BLUE.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)


@pytest.mark.parametrize(
    "content",
    [
        turned(),
        encoded(RED_OVER_BLUE.convert("CMYK"), "JPEG"),
        encoded(RED_OVER_BLUE.convert("P"), "PNG"),
        encoded(RED_OVER_BLUE.convert("RGBA"), "PNG"),
        encoded(RED_OVER_BLUE, "GIF", save_all=True, append_images=[Image.new("RGB", (16, 32))]),
        encoded(RED_OVER_BLUE, "WEBP"),
    ],
    ids=["exif", "cmyk", "palette", "alpha", "gif", "webp"],
)
def test_each_format_gives_the_upright_picture(content):
    picture = decode_picture(content)
    assert picture.size == (16, 32)
    np.testing.assert_allclose(
        [picture.getpixel((8, 4)), picture.getpixel((8, 28))], [(255, 0, 0), (0, 0, 255)], atol=12
    )


def test_transparency_is_white_and_sixteen_bits_keep_their_grey():
    assert decode_picture(encoded(Image.new("RGBA", (2, 2)), "PNG")).getpixel((0, 0)) == (255, 255, 255)
    assert decode_picture(encoded(Image.new("I;16", (2, 2), 128 * 256), "PNG")).getpixel((0, 0)) == (128, 128, 128)


def test_a_large_jpeg_is_decoded_small():
    assert decode_picture(encoded(Image.new("RGB", (4000, 2000)), "JPEG")).size == (1000, 500)


def test_truncated_and_oversized_pictures_are_missing(monkeypatch):
    whole = encoded(Image.effect_noise((64, 64), 50), "JPEG")
    assert decode_picture(whole[: len(whole) // 2]) is None
    monkeypatch.setattr(decoding, "MAX_PIXELS", 64 * 64 - 1)
    assert decode_picture(whole) is None


def test_only_files_inside_the_folder_are_read(tmp_path):
    folder, outside = tmp_path / "data", tmp_path / "outside.png"
    (folder / "images").mkdir(parents=True)
    outside.write_bytes(b"outside")
    (folder / "images/a.png").write_bytes(b"inside")
    (folder / "link.png").symlink_to(outside)
    os.mkfifo(folder / "pipe.png")
    assert read_picture(folder, "images/a.png") == read_picture(folder, "images\\a.png") == b"inside"
    for name in ("../outside.png", str(outside), "link.png", "pipe.png", outside.as_uri(), "images", "a\0", "a" * 999):
        assert read_picture(folder, name) is None


@pytest.fixture
def folder(data, tmp_path):
    copy = shutil.copytree(data / "images", tmp_path / "pictures")
    shutil.copy(copy / "0.jpg", copy / "same.jpg")
    (copy / "broken.jpg").write_bytes((copy / "1.jpg").read_bytes()[:900])
    return copy


def test_each_distinct_picture_is_decoded_once_for_both_modules(tiny_images, folder, empty_cache):
    names = [f"{number}.jpg" for number in range(12)] + ["0.jpg", "same.jpg", "broken.jpg", "absent.jpg"]
    first, second = (ImageFeatures(**tiny_images).readers().pictures for _ in range(2))
    cold, warm = first.encode(folder, names), second.encode(folder, names)
    assert list(cold) == ["forgery"]  # whose pass also gives the embeddings
    assert (first.decoded, second.decoded) == (12, 0)
    for fresh, cached in zip(cold.values(), warm.values(), strict=True):
        assert fresh.present.tolist() == [True] * 14 + [False] * 2
        np.testing.assert_array_equal(fresh.values, cached.values)
        np.testing.assert_array_equal(fresh.values[13], fresh.values[0])


def test_a_pictures_scores_do_not_depend_on_its_batch(tiny_images, folder, tmp_path, monkeypatch):
    pairs = pl.DataFrame({"image": [f"{number}.jpg" for number in range(12)], "text": "一个红色的圆形"})
    scores = []
    for rows in (pairs, pairs.tail(1)):
        monkeypatch.setenv("TRUSTNET_CACHE", str(tmp_path / str(rows.height)))
        scores.append(ImageFeatures(**tiny_images).score_pairs(rows, folder).select("forgery", "consistency"))
    together, alone = (each.to_numpy() for each in scores)
    # The scale is how far apart the pictures of its batch lie, since a tiny model scores them all alike.
    assert (np.abs(together[-1] - alone[0]) < together[-4:].std(0) / 10).all()


def test_features_are_means_over_the_pictures_that_can_be_read(tiny_images, folder, caplog):
    posts = pl.DataFrame(
        {
            "user_id": ["a", "a", "b", "c"],
            "text": ["红色", "蓝色", "绿色", ""],
            "images": ["0.jpg;1.jpg", "absent.jpg", "broken.jpg", "2.jpg"],
        }
    )
    accounts = read_accounts({"users": pl.DataFrame({"user_id": list("abcd")}), "posts": posts}, pictures=folder)
    with caplog.at_level(logging.WARNING):
        rows = (
            Detector(config={"features": {"images": tiny_images}}).features(accounts).select("consistency", "forgery")
        )
    assert "2 of 5 pictures count as missing" in caplog.text
    each = ImageFeatures(**tiny_images).score_pairs(pl.DataFrame({"image": ["0.jpg", "1.jpg"], "text": "红色"}), folder)
    assert rows.row(0) == pytest.approx((each["consistency"].mean(), each["forgery"].mean()))
    assert [[value is None for value in row] for row in rows.rows()[1:]] == [[True, True], [True, False], [True, True]]


def pictured(folder, images):
    times = [f"2024-01-0{day + 1}" for day in range(len(images))]
    posts = pl.DataFrame({"user_id": "a", "text": "红色", "images": images, "created_at": times})
    return read_accounts({"users": pl.DataFrame({"user_id": ["a"]}), "posts": posts}, pictures=folder)


def test_one_pass_gives_the_consistency_of_the_encoder_alone(tiny_images, folder):
    pairs = pl.DataFrame({"image": ["0.jpg", "1.jpg"], "text": "红色"})
    shared, alone = (ImageFeatures(**tiny_images | off).score_pairs(pairs, folder) for off in ({}, {"forgery": None}))
    assert shared["consistency"].to_list() == pytest.approx(alone["consistency"].to_list(), abs=1e-4)


def test_only_the_latest_pictures_are_scored_and_the_cost_is_said_first(tiny_images, folder, empty_cache, caplog):
    accounts = pictured(folder, ["0.jpg", "1.jpg;2.jpg", None, "3.jpg"])
    detector = Detector(config={"features": {"images": tiny_images | {"max_pictures": 3}}}, device="cpu")
    with caplog.at_level(logging.INFO, "trustnet"):
        detector.feature_table(accounts)
    assert "Pictures to score: 3, at most 3 of each account. Unless they are cached" in caplog.text
    group = detector.model.group("images")
    assert group.readers("cpu").pictures.decoded == 3
    each = group.score_pairs(pl.DataFrame({"image": ["1.jpg", "2.jpg", "3.jpg"], "text": "红色"}), folder)
    posts = group.per_post(cut_windows(accounts, 10), "cpu")
    for name in ("consistency", "forgery"):
        assert posts[name].to_list() == [None, pytest.approx(each[name][:2].mean()), None, each[name][2]]


@pytest.mark.parametrize(("threshold", "has_mask"), [(-1, True), (1, False)])
def test_the_report_has_a_mask_only_for_a_flagged_picture(tiny_images, folder, monkeypatch, threshold, has_mask):
    monkeypatch.setattr(ImageFeatures, "threshold", threshold)
    report = SimpleNamespace(detector=Detector(config={"features": {"images": tiny_images}}))
    report.group = report.detector.model.group
    ((picture,),) = thumbnails(report, cut_windows(pictured(folder, ["0.jpg"]), 1)).values()
    assert ("mask" in picture) == has_mask


def test_a_model_stored_without_a_budget_scores_all_pictures_in_floating_point(tiny_images, tmp_path):
    saved = ImageFeatures(**tiny_images | {"precision": "auto"}).save(tmp_path)
    current = ImageFeatures(**saved)
    earlier = ImageFeatures(**{name: saved[name] for name in ("consistency", "forgery", "precision")})
    for group in (current, earlier):
        group.load(tmp_path)
    assert (current.max_pictures, current.quantise, earlier.max_pictures) == (20, True, None)
    assert not earlier.readers().pairs.encoder.runner.int8


def test_data_without_pictures_loads_no_picture_model(frames, tmp_path):
    frames["users"].write_csv(tmp_path / "users.csv")
    frames["posts"].with_columns(images=pl.lit(None, pl.String)).drop("text").write_parquet(tmp_path / "posts.parquet")
    blocked = "sys.modules.update(timm=None, open_clip=None, transformers=None, huggingface_hub=None)"
    program = f"import sys; {blocked}; import trustnet.__main__"
    subprocess.run([sys.executable, "-c", program, "train", tmp_path, "--out", tmp_path / "model"], check=True)
    features = trustnet.load(tmp_path / "model").features(tmp_path)
    assert features["consistency"].count() == features["forgery"].count() == 0
