import ast
from pathlib import Path

import pytest

import ascsim

LAYERS = ["_version", "chips", "isa", "engine", "lang", "cxx", "gemm", "report", "batch", "cli"]
PACKAGE = Path(ascsim.__file__).parent


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        yield from (name.split(".")[1] for name in names if name.startswith("ascsim."))


def test_every_package_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS[1:])


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_a_package_imports_only_from_those_above_it(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], "__version__"}
    for path in (PACKAGE / layer).rglob("*.py"):
        assert set(imported_layers(path)) <= allowed, path
