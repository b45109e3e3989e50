"""Help, the version, and how options reach a command."""

import functools
import inspect
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from trustnet.cli.main import COMMANDS, GROUPS, main
from trustnet.core.shipped import CONFIGS


@pytest.fixture
def printed(capsys, monkeypatch):
    """What the command prints before it ends with status 0."""
    monkeypatch.setenv("COLUMNS", "80")

    def output(*arguments):
        with pytest.raises(SystemExit, match=r"^0$"):
            sys.exit(main([*map(str, arguments)]))
        return capsys.readouterr().out

    return output


@pytest.fixture
def parsed(monkeypatch):
    """The arguments with which a command line calls its command."""

    def arguments(name, *options):
        given = {}
        monkeypatch.setitem(COMMANDS, name, functools.wraps(COMMANDS[name])(lambda **own: given.update(own)))
        assert main([name, *options]) == 0
        return given

    return arguments


@pytest.mark.parametrize("arguments", ["--help", "--version", "score --help", "fit --help"])
def test_help_imports_nothing_heavy(arguments):
    blocked = dict.fromkeys(["torch", "polars", "numpy", "pydantic", "jsonargparse"])
    program = f"import sys; sys.modules.update({blocked}); import trustnet.__main__"
    assert "trustnet" in subprocess.check_output([sys.executable, "-c", program, *arguments.split()], text=True)


def test_the_version_is_the_projects(printed):
    project = tomllib.loads((CONFIGS.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert printed("--version") == f"trustnet {project['version']}\n"


def test_help_gives_each_command_one_line_under_its_group(printed):
    text = printed("--help")
    for title, group in GROUPS.items():
        lines = text.partition(f"\n{title}:\n")[2].partition("\n\n")[0].splitlines()
        assert [line.split()[0] for line in lines] == [command.__name__ for command in group]
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"fit"}))
def test_a_commands_help_lists_every_option_without_noise(printed, name):
    text = printed(name, "--help")
    expected = inspect.signature(COMMANDS[name]).parameters.keys() - {"data"}
    assert set(re.findall(r"^  --([\w-]+)", text, re.M)) == {option.replace("_", "-") for option in expected}
    assert re.findall(r"type:|<class|null|None|Args:", text) == []


def test_the_short_help_of_fit_names_real_options(printed):
    short = set(re.findall(r"--[\w.]+", printed("fit", "--help")))
    assert "--resume" in short
    assert short <= set(re.findall(r"--[\w.]+", printed("fit", "--config", CONFIGS / "sidn.yaml", "--help")))


@pytest.mark.parametrize("option", ["--fake-share 0.02", "--fake_share 0.02", "--fake-share=0.02", "--fake_share=2e-2"])
def test_an_option_is_spelled_with_a_hyphen_or_an_underscore(parsed, option):
    given = parsed("score", "my_data", "--out=my_scores.csv", *option.split())
    assert (given["data"], given["out"], given["fake_share"]) == (Path("my_data"), Path("my_scores.csv"), 0.02)


def test_options_have_the_types_and_defaults_of_the_signature(parsed):
    given = parsed("evaluate", "--baselines", "DATA", "--folds", "3", "--genuine", "0")
    expected = {"baselines": True, "curves": False, "folds": 3, "genuine": "0", "method": "trustnet", "out": None}
    assert {name: given[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required: COMMAND"),
        ("scores", "invalid choice"),
        ("score DATA", "required: --out"),
        ("synth --out folder --users many", "--users: invalid int"),
        ("cache --purge", "unrecognized arguments: --purge"),
    ],
)
def test_a_bad_command_line_exits_2_and_names_the_fault(capsys, arguments, message):
    with pytest.raises(SystemExit, match=r"^2$"):
        main(arguments.split())
    assert message in capsys.readouterr().err
