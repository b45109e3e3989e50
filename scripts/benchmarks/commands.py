"""Whole commands, each in a process of its own, and the stages behind them."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import peers
import polars as pl
import yaml

import trustnet
from benchmarks.inputs import enlarged, remixed, short_tweets, twitter_export
from benchmarks.measuring import Cost, Row, command, scratch_with_empty_cache, timed, times
from trustnet.core.shipped import CONFIGS
from trustnet.data.accounts import Data
from trustnet.data.windows import cut_windows


def small(data: Path, device: str) -> Iterator[Row]:
    with scratch_with_empty_cache() as folder:
        yield Row(f"`train`, {data.name}", str(command("train", data, "--out", folder / "model")))
        for name, model in {"the general model": [], "a model trained on it": ["--model", folder / "model"]}.items():
            cost = command("score", data, "--out", folder / "scores.csv", "--device", device, *model)
            yield Row(f"`score`, {data.name}, {name}", str(cost))
        yield Row(f"`finetune`, {data.name}", str(command("finetune", data, "--out", folder / "tuned")))
        yield Row(f"`cluster`, {data.name}", str(command("cluster", data, "--out", folder / "clusters.csv")))
        cost = command("train", data, "--method", "network", "--out", folder / "network")
        yield Row(f"`train --method network`, {data.name}", str(cost))
        for state in ("empty", "warm"):
            yield Row(f"`report`, {data.name}, {state} cache", str(command("report", data, "--out", folder / "a.html")))
        yield Row("`trustnet --help`", f"{np.median([command('--help').seconds for _ in range(9)]):.2f} s")


def papers(data: Path) -> Iterator[Row]:
    """twitter-cresci15 lies beside `data`. BERT would take half an hour for all of `data`, so MAPM gets a part too."""
    for method in ("mapm", "deeptrust", "ucssvm", "egsla"):
        yield Row(
            f"`train --method {method}`, twitter-cresci15",
            str(_cold_training(data.parent / "twitter-cresci15", "--method", method)),
        )
    yield Row(f"`train --method mapm`, {data.name}", str(_cold_training(data, "--method", "mapm")))
    with scratch_with_empty_cache() as folder:
        accounts, method = trustnet.read_accounts(data), yaml.safe_load((CONFIGS / "mapm.yaml").read_bytes())
        (part := folder / "part").mkdir()
        (users := accounts.users.sample(fraction=0.1, seed=0)).write_parquet(part / "users.parquet")
        accounts.posts.join(users, "user_id", "semi").write_parquet(part / "posts.parquet")
        method["features"]["topics"]["checkpoint"] = "domain"
        (folder / "bert.yaml").write_text(yaml.safe_dump(method))
        ours, bert = _cold_training(part, "--method", "mapm"), _cold_training(part, "--config", folder / "bert.yaml")
        yield Row(
            "the same, a tenth of its accounts",
            str(ours),
            f"{bert}, with BERT in int8",
            times(bert.seconds, ours.seconds),
        )


def _cold_training(data: Path, *options: object) -> Cost:
    with scratch_with_empty_cache() as folder:
        return command("train", data, "--out", folder / "model", *options)


def latency(data: Path) -> Iterator[Row]:
    """From frames to a result, with the model loaded."""
    accounts, recipe = trustnet.read_accounts(data), _usual_recipe(data)
    users = accounts.users.join(accounts.posts, "user_id", "semi").drop("label")
    models = {"the general model": trustnet.load(), "a trained model": trustnet.Detector().fit(data)}
    for size, what in {1: "one account", 100: "100 accounts"}.items():
        batches = islice(users.iter_slices(size), 30 if size == 1 else 7)
        calls = [{"users": some, "posts": accounts.posts.join(some, "user_id", "semi")} for some in batches]
        theirs = _median_milliseconds(recipe, calls)
        for name, model in models.items():
            ours = _median_milliseconds(model.score, calls)
            yield Row(f"{what} in a call, {name}", f"{ours:.0f} ms", f"{theirs:.0f} ms", times(theirs, ours))


def _median_milliseconds(score: Callable[[Data], object], calls: list[Data]) -> float:
    return 1000 * float(np.median([timed(score, each)[1] for each in calls]))


def scoring(data: Path) -> Iterator[Row]:
    with scratch_with_empty_cache() as folder:
        large, detector = enlarged(data, 10**6, folder / "data"), trustnet.Detector().fit(data)
        theirs = timed(_usual_recipe(data), large)[1]
        for name, model in {"the general model": trustnet.load(), "a trained model": detector}.items():
            model.score(data)  # loads its compiled loops
            ours, recipe = timed(model.score, large)[1], f"{theirs:.1f} s, plain features, TF-IDF and boosted trees"
            yield Row(f"from files to scores, 1M posts, {name}", f"{ours:.1f} s", recipe, times(theirs, ours))


def stages(data: Path) -> Iterator[Row]:
    """One stage after another, on the whole input. `score` runs them on several shards at once."""
    with scratch_with_empty_cache() as folder:
        large, detector = enlarged(data, 10**6, folder / "data"), trustnet.Detector().fit(data)
        accounts, reading = timed(trustnet.read_accounts, large)
        windows, cutting = timed(cut_windows, accounts, 200)
        seconds = {"reading": reading, "windows": cutting}
        for name in ("profile", "timing", "content", "style", "ngrams", "coordination"):
            seconds[name] = timed(detector.model.group(name).compute, windows, "cpu")[1]
        table = detector.feature_table(accounts)
        network = trustnet.Detector("embeddings").model.group("account")
        rate = windows.posts.height / timed(network.derive, windows, table, [], "cpu")[1]
        yield Row("the account network, from windows to embeddings", f"{rate:,.0f} posts/s")
        prediction, seconds["probabilities"] = timed(detector.model.head.predict, table)
        seconds["reasons"] = timed(detector.model.head.explain, table, prediction.fake_probability > 0.5)[1]
        yield Row("stages of `score`, 1M posts", ", ".join(f"{name} {taken:.1f} s" for name, taken in seconds.items()))


def _usual_recipe(data: Path) -> Callable[[Data], np.ndarray]:
    """The recipe that ties the default in quality, trained on `data`. It gives no reasons and finds no groups."""
    accounts = trustnet.read_accounts(data)
    is_fake = (accounts.users["label"] != "genuine").to_numpy()
    trees = peers.ON_FEATURES["boosted trees"]().fit(peers.plain_features(accounts).to_numpy(), is_fake)
    wording = peers.ON_TEXT["character TF-IDF"]().fit(peers.joined_texts(accounts), is_fake)

    def score(given: Data) -> np.ndarray:
        new = trustnet.read_accounts(given)
        by_features = trees.predict_proba(peers.plain_features(new).to_numpy())
        return (by_features + wording.predict_proba(peers.joined_texts(new)))[:, 1] / 2

    return score


def large(data: Path) -> Iterator[Row]:
    with scratch_with_empty_cache() as folder:
        command("train", data, "--out", folder / "model")
        inputs = [enlarged(data, posts, folder / str(posts)) for posts in (10**6, 10**7)]
        for name, model in {"the general model": [], "a trained model": ["--model", folder / "model"]}.items():
            tenth, whole = (command("score", each, "--out", folder / "scores.parquet", *model) for each in inputs)
            ratio = f"{times(whole.seconds, tenth.seconds)} the time"
            yield Row(f"`score`, 10M posts, {name}", str(whole), f"{tenth}, on 1M posts", ratio)


def labels(data: Path) -> Iterator[Row]:
    with scratch_with_empty_cache() as folder:
        tenth, whole = (
            command("train", enlarged(data, posts, folder / str(posts), each=10), "--out", folder / f"model-{posts}")
            for posts in (500_000, 5_000_000)
        )
        ratio = f"{times(whole.seconds, tenth.seconds)} the time, {times(whole.gigabytes, tenth.gigabytes)} the memory"
        yield Row("`train`, 500,000 labelled accounts, 5M posts", str(whole), f"{tenth}, on a tenth", ratio)


def exports(data: Path) -> Iterator[Row]:
    with scratch_with_empty_cache() as folder:
        tenth, whole = (
            command(
                "convert", twitter_export(short_tweets(data), size, folder / "tweets.json"), "--out", folder / "out"
            )
            for size in (0.2, 2)
        )
        ratio = f"{times(whole.seconds, tenth.seconds)} the time"
        yield Row("`convert`, a JSON array of 2 GB", str(whole), f"{tenth}, on 0.2 GB", ratio)


def report() -> Iterator[Row]:
    """The pretrained models cost the same on any input, so a run without them shows the data's share."""
    for name, options in {"`--details 0`": ["--details", 0], "with topics and pictures": []}.items():
        with scratch_with_empty_cache() as folder:
            command("synth", "--users", 100_000, "--pictures", 60, "--out", folder / "many")
            cost = command("report", folder / "many", "--out", folder / "a.html", *options)
            size = f"a file of {(folder / 'a.html').stat().st_size / 1e6:.0f} MB"
            yield Row(f"`report`, 3M posts of 100,000 synthetic accounts, {name}", str(cost), note=size)


def again(data: Path, device: str, on_gpu: bool) -> Iterator[Row]:
    """Only encoders are cached, so only a method that has one gains."""
    with scratch_with_empty_cache() as folder:
        accounts = trustnet.read_accounts(data)
        users = accounts.users.head(100)  # the speed of a model does not depend on how well it was trained
        few = {"users": users, "posts": accounts.posts.join(users, "user_id", "semi")}
        # The encoder would take half an hour of a small CPU for the full size. A smaller input only lowers the ratio.
        for method, size in {"trustnet": 500_000, "full": 500_000 if on_gpu else 100_000}.items():
            trustnet.Detector(method, device=device).fit(few).save(folder / "model")
            large = enlarged(data, size, folder / method)
            arguments = ["score", large, "--model", folder / "model", "--out", folder / "a.csv", "--device", device]
            cold, posts = command(*arguments), pl.read_parquet(large / "posts.parquet")
            new = remixed(posts.sample(fraction=0.01, seed=0), 99).with_columns(
                pl.col("user_id").str.strip_suffix("-99")
            )
            pl.concat([posts, new]).write_parquet(large / "posts.parquet")
            warm, work = command(*arguments), f"`score` again after 1% new posts, {size:,} posts, method `{method}`"
            yield Row(work, str(warm), f"{cold}, the cold run", times(cold.seconds, warm.seconds))
