import ast
from collections import Counter
from pathlib import Path

import trustnet

PACKAGE = Path(trustnet.__file__).parent
# Each may import only from those before it.
LAYERS = [
    *["core", "data", "models", "training", "encoding", "features", "heads", "pipeline", "detector"],
    *["evaluation", "report", "cli", "__init__", "__main__"],
]
MODULES = {path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


def test_imports_run_one_way():
    upward = []
    for path, tree in MODULES.items():
        own = LAYERS.index(path.parts[0].removesuffix(".py"))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("trustnet"):
                imported = f"{node.module}.{node.names[0].name}".split(".")[1]
                upward += [f"{path} imports {imported}"] * (LAYERS.index(imported) > own)
    assert upward == []


def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
