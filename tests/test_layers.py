import ast
from pathlib import Path

import trustnet

# Each may import only from those before it.
LAYERS = [
    *["console", "errors", "signals", "shipped", "settings", "atomic", "data", "models", "features", "heads"],
    *[
        "verdicts",
        "scores",
        "distributed",
        "config",
        "method",
        "extraction",
        "migration",
        "prevalence",
        "checkpoint",
        "tuning",
        "suggestions",
    ],
    *["detector", "ranking", "evaluation", "report", "display", "fit", "commands", "cli", "__init__", "__main__"],
]


def test_imports_run_one_way():
    package, upward = Path(trustnet.__file__).parent, []
    for path in package.rglob("*.py"):
        own = LAYERS.index(path.relative_to(package).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("trustnet"):
                imported = f"{node.module}.{node.names[0].name}".split(".")[1]
                upward += [f"{path.name} imports {imported}"] * (LAYERS.index(imported) > own)
    assert upward == []
