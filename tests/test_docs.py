import re
from pathlib import Path

import pytest
import yaml

from trustnet import Detector
from trustnet.shipped import CONFIGS

ROOT = Path(__file__).parent.parent


def example(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/usage.md").read_text(encoding="utf-8"), re.S)[1]


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example("python"), names)
    assert names["scores"].height == 120
    assert list(names["figures"]["methods"]) == ["egsla", "ucssvm"]


def test_the_config_example_loads():
    assert Detector(config=yaml.safe_load(example("yaml"))).method.window.max_days == 90


@pytest.mark.parametrize("name", [path.stem for path in CONFIGS.glob("*.yaml") if "\nhead:" in path.read_text("utf-8")])
def test_each_shipped_method_loads(name):
    assert Detector(name).method.name == name
