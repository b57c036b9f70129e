"""Imports point down the layers only, and each library stays in its layer."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# From the top down. Packages in one tuple are peers, and do not import each other.
LAYERS = [
    ("__main__",),
    ("cli", "api"),
    ("reports",),
    ("charts",),
    ("plant",),
    ("store",),
    ("health",),
    ("learning",),
    ("diagnosis",),
    ("readers",),
    ("signals",),
    ("errors", "loopback", "__init__"),
]
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}
CORE = sorted((ROOT / "fdcore").rglob("*.py"))
PAGES = sorted([*(ROOT / "pages").rglob("*.py"), *ROOT.glob("app.py")])
SQL = re.compile(r"\b(SELECT\s.*\bFROM|INSERT INTO|DELETE FROM|UPDATE \S+ SET|(CREATE|ALTER|DROP) TABLE)\b", re.DOTALL)


def package_of(path):
    return path.relative_to(ROOT / "fdcore").parts[0].removesuffix(".py")


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imports(path):
    for node in nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which would escape this test"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def packages_used(path):
    return {name[1] for name in imports(path) if name[0] == "fdcore" and len(name) > 1}


def test_imports_point_down():
    upward = [
        f"{path.relative_to(ROOT)} imports {used}"
        for path in CORE
        for used in packages_used(path) - {package_of(path)}
        if DEPTH[used] <= DEPTH[package_of(path)]
    ]
    assert not upward


def test_only_the_plant_reaches_the_store():
    outside = PAGES + [path for path in CORE if package_of(path) not in ("plant", "store")]
    assert not [path for path in outside if "store" in packages_used(path)]


@pytest.mark.parametrize("library", ["streamlit", "pages", "app"])
def test_the_core_knows_nothing_of_the_dashboard(library):
    assert not [path for path in CORE if any(name[0] == library for name in imports(path))]


def test_sql_stays_in_the_store():
    for path in PAGES + [path for path in CORE if package_of(path) != "store"]:
        assert not any(name[0] == "duckdb" for name in imports(path)), path
        texts = [node.value for node in nodes(path) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        assert not any(SQL.search(text) for text in texts), path
