"""The manual's commands, code, configs and links."""

import inspect
import re
import runpy
import shlex
import shutil
import sys
from operator import attrgetter
from pathlib import Path

import polars as pl
import pytest
import yaml

import trustnet
from trustnet import Detector
from trustnet.core.shipped import CONFIGS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("checkpoints/**/*.md"))]

# The example of plug-ins needs its own module, with which pipeline/test_plugins.py runs it.
STANDALONE = [page for page in PAGES if page.name != "extending.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def commands(page):
    lines = (shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines())
    return [line[1:] for line in lines if line[:1] == ["trustnet"]]


@pytest.fixture(scope="module")
def workplace(tmp_path_factory, frames):
    """What the commands name. Its posts are not Chinese and have no pictures, so no pretrained model is needed."""
    folder, users = tmp_path_factory.mktemp("workplace"), frames["users"].head(60)
    posts = frames["posts"].join(users, "user_id", "semi").drop("images")
    posts = posts.with_columns(text=pl.format("some plain words #抽奖# {}", pl.col("text").hash() % 999))
    for name in ("DATA", "NEW", "LABELLED", "EXPORT"):
        (folder / name).mkdir()
        users.write_csv(folder / name / "users.csv")
        posts.write_parquet(folder / name / "posts.parquet")
    users.select("user_id", "label").head(30).write_csv(folder / "labels.csv")
    # An export has no labels, and enough accounts to audit a rate of 1%.
    everyone = pl.concat([frames["users"], frames["users"].with_columns(pl.col("user_id") + "b")])
    everyone.drop("label").write_csv(folder / "EXPORT/users.csv")
    everyone.select("user_id", "label").write_csv(folder / "truth.csv")
    Detector().fit(folder / "DATA").save(folder / "MODEL")
    shutil.copytree(CONFIGS, folder / "configs")
    return folder


@pytest.fixture
def inside(workplace, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(workplace, tmp_path / "copy"))


@pytest.mark.parametrize(
    "page",
    [page for page in STANDALONE if commands(page) and "checkpoints" not in page.parts[-3:]],
    ids=lambda page: page.stem,
)
def test_the_commands_run(page, inside, run, configs):
    for arguments in commands(page):
        arguments += [
            part for name in ("deeptrust", "network") if name in arguments for part in ("--config", configs[name])
        ]
        arguments += ["--trainer.max_epochs", 1] * (arguments[0] == "fit")
        status, _, notices = run(*arguments)
        assert status == 0, notices
        if arguments[0] == "sample":  # the reader's part
            pl.read_csv("audit.csv").update(pl.read_csv("truth.csv"), "user_id").write_csv("audit.csv")


def test_the_python_example_runs(inside):
    names = {}
    exec(*blocks(ROOT / "docs/scoring.md", "python"), names)
    assert (names["scores"].height, Path("report.html").is_file()) == (120, True)


def test_the_scikit_learn_example_runs(inside):
    names = {}
    exec(*blocks(ROOT / "docs/evaluation.md", "python"), names)
    assert names["aucs"].mean() > 0.7


@pytest.mark.parametrize(
    ("script", "arguments", "printed"),
    [
        ("train", ["DATA", "a"], "AUC"),
        ("score", ["DATA", "MODEL"], "since"),
        ("finetune", ["DATA", "labels.csv", "a"], "next"),
    ],
)
def test_the_example_scripts_run(inside, monkeypatch, capsys, script, arguments, printed):
    monkeypatch.setattr(sys, "argv", ["example", *arguments])
    runpy.run_path(str(ROOT / f"scripts/example_{script}.py"))
    assert printed in capsys.readouterr().out
    assert trustnet.load(arguments[-1]).training.accounts == 60


@pytest.mark.parametrize(
    "block", [block for page in STANDALONE for block in blocks(page, "yaml")], ids=lambda block: block.split(":")[0]
)
def test_the_config_examples_load(block):
    detector, usual = Detector(config=yaml.safe_load(block)), Detector()
    assert (detector.method, detector.run) != (usual.method, usual.run)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_shipped_config_loads(path, run, capsys):
    if "head" in yaml.safe_load(path.read_bytes()):
        assert Detector(path.stem).method.name == path.stem
    else:
        with pytest.raises(SystemExit, match="0"):
            run("fit", "--config", path, "--data.path", "DATA", "--print_config")
        assert "class_path: trustnet.models." in capsys.readouterr().out


def api_sections():
    """The text under each heading of the API reference."""
    parts = re.split(r"^#+ (.*)\n", (ROOT / "docs/api.md").read_text(encoding="utf-8"), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


PUBLIC = [*trustnet.__all__, *(f"Detector.{name}" for name in vars(Detector) if not name.startswith("_"))]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_api_reference_has_each_public_name_and_argument(name):
    sections, public = api_sections(), attrgetter(name)(trustnet)
    if isinstance(public, property):
        assert f"| `{name}` |" in sections["Properties"]
        return
    text = sections[name]
    if public is trustnet.InputError:
        return
    given = inspect.signature(public).parameters.values()
    parameters = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    if public is not trustnet.Layout:  # its fields are a table
        assert f"`{name}{inspect.Signature(parameters)}`" in text
    common = re.findall(r"^\| `(\w+)` \|", sections["Common arguments"], re.M)
    assert [each.name for each in parameters if f"`{each.name}`" not in text and each.name not in common] == []


def test_the_api_reference_has_no_name_that_is_gone():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    named = {*re.findall(r"^### (.*)", page, re.M), *re.findall(r"`(Detector\.\w+)`", page)}
    assert named - {*PUBLIC, "Properties"} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
