"""Made-up data and tiny models, so that the tests need no data set and no download."""

from string import ascii_lowercase

import polars as pl
import pytest
import tiny_models
import yaml
from hypothesis import settings

from trustnet import Detector, read_accounts, synthesize
from trustnet.cli.main import main
from trustnet.core.shipped import CONFIGS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

RESPONSES = ("likes", "reposts", "comments")
TOPIC_WORDS = {"sports": "足球联赛篮", "games": "网游新区副", "military": "航母编队战"}


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRUSTNET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUSTNET_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "synthetic"
    synthesize(folder, users=150, posts=12, pictures=15)
    return folder


@pytest.fixture(scope="session")
def frames(data):
    return {"users": pl.read_csv(data / "users.csv"), "posts": pl.read_parquet(data / "posts.parquet")}


@pytest.fixture(scope="session")
def clear_set(tmp_path_factory):
    """A maker of synthetic sets whose classes do not overlap, so that even a weak method must tell them apart."""

    def make(users, seed):
        synthesize(folder := tmp_path_factory.mktemp("clear"), users=users, posts=12, pictures=15, seed=seed)
        accounts, is_fake = pl.read_csv(folder / "users.csv"), pl.col("label") != "normal"
        factors = {"followers": 0.01, "following": 30, "post_count": 30, "level": 0.2}
        accounts.with_columns(
            *((pl.col(name) * pl.when(is_fake).then(factor).otherwise(1)).ceil() for name, factor in factors.items()),
            description=pl.when(~is_fake).then(pl.lit("这是一个合成账号")),
        ).write_csv(folder / "users.csv")
        by_fake = pl.col("user_id").is_in(accounts.filter(is_fake)["user_id"].implode())
        responses = (pl.when(by_fake).then(0).otherwise(pl.col(name) + 5).alias(name) for name in RESPONSES)
        pl.read_parquet(folder / "posts.parquet").with_columns(responses).write_parquet(folder / "posts.parquet")
        return folder

    return make


@pytest.fixture(scope="session")
def clear_data(clear_set):
    return clear_set(150, seed=0)


@pytest.fixture(scope="session")
def characters(data):
    return sorted(set("".join(read_accounts(data).posts["text"]) + "".join(TOPIC_WORDS.values()) + ascii_lowercase))


@pytest.fixture(scope="session")
def dual_encoders(tmp_path_factory, characters):
    """The settings of a tiny model of each architecture."""
    makers = {
        "siglip": tiny_models.siglip,
        "chinese_clip": tiny_models.chinese_clip,
        "open_clip": tiny_models.open_clip_model,
    }
    return {
        name: {
            "encoder": make(tmp_path_factory.mktemp(name), characters),
            "library": "open_clip" if name == "open_clip" else "transformers",
        }
        for name, make in makers.items()
    }


@pytest.fixture(scope="session")
def tiny_forgery(tmp_path_factory, dual_encoders):
    folder = tmp_path_factory.mktemp("forgery")
    pictures = tiny_models.forgery_set(folder / "pictures")
    arguments = ["fit", "--config", CONFIGS / "forgery.yaml", "--out", folder, "--data.path", pictures]
    arguments += ["--model.subject", dual_encoders["siglip"]["encoder"], "--model.depths", [1, 2]]
    arguments += ["--model.penalty", 10, "--model.precision", "float32", "--model.learning_rate", 0.2]
    assert main([str(argument) for argument in arguments]) == 0
    return folder


@pytest.fixture(scope="session")
def tiny_images(dual_encoders, tiny_forgery):
    return {"consistency": dual_encoders["siglip"], "forgery": str(tiny_forgery / "weights"), "precision": "float32"}


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, characters):
    return tiny_models.bert(tmp_path_factory.mktemp("bert"), characters)


@pytest.fixture(scope="session")
def topic_table(tmp_path_factory):
    path = tmp_path_factory.mktemp("topics") / "topics.csv"
    rows = [
        (words[n % 5] + words[n // 5 % 5] * (1 + n // 25), topic)
        for topic, words in TOPIC_WORDS.items()
        for n in range(75)
    ]
    pl.DataFrame(rows, schema=["text", "topic"], orient="row").write_csv(path)
    return path


@pytest.fixture(scope="session")
def fit_domain(tiny_bert, topic_table):
    def fit(out, *options):
        arguments = ["fit", "--config", CONFIGS / "domain.yaml", "--out", out, "--data.path", topic_table]
        arguments += ["--data.tokenizer", tiny_bert, "--data.batch_size", 16, "--data.validation_share", 0.2]
        arguments += ["--model.layers", 1, "--model.learning_rate", 0.01, "--trainer.max_epochs", 10, *options]
        return main([str(argument) for argument in arguments])

    return fit


@pytest.fixture(scope="session")
def tiny_domain(tmp_path_factory, fit_domain):
    out = tmp_path_factory.mktemp("domain")
    assert fit_domain(out) == 0
    return str(out / "weights")


@pytest.fixture(scope="session")
def configs(tmp_path_factory, tiny_bert, tiny_domain, tiny_images):
    """Each shipped method as a file, with tiny models in place of the pretrained ones."""
    tiny = {
        "semantics": {"encoder": tiny_bert, "precision": "float32"},
        "messages": {"encoder": tiny_bert, "precision": "float32"},
        "images": tiny_images,
        "topics": {"checkpoint": tiny_domain, "precision": "float32"},
    }
    quick = {"network": {"steps": 40, "penalties": [0.05], "inner_folds": 3}, "deeptrust": {"refit_folds": None}}
    paths = {}
    for shipped in CONFIGS.glob("*.yaml"):
        method = yaml.safe_load(shipped.read_text())
        if "head" in method:
            method["features"] = {name: tiny.get(name, given) for name, given in method["features"].items()}
            method["head"] = {name: quick.get(name, given) for name, given in method["head"].items()}
            paths[shipped.stem] = tmp_path_factory.mktemp("config") / shipped.name
            paths[shipped.stem].write_text(yaml.safe_dump(method))
    return paths


@pytest.fixture(scope="session")
def detector(configs, data):
    return Detector(config=configs["trustnet"]).fit(data)


@pytest.fixture
def run(capsys):
    """Run the command, and return its exit status, standard output and standard error."""

    def command(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return command
