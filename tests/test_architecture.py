"""Rules of the source that import-linter can't state."""

import ast
import graphlib
from pathlib import Path

import grimp

import noisyrank

ROOT = Path(noisyrank.__file__).parent


def test_no_modules_import_each_other_even_for_types():
    graph = grimp.build_graph("noisyrank", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_every_public_name_loads():
    assert all(getattr(noisyrank, name) is not None for name in noisyrank.__all__)


def private(name):
    return name.startswith("_") and not name.startswith("__")


def test_no_package_uses_the_private_names_of_another():
    defined, used = set(), set()
    for path in ROOT.rglob("*.py"):
        package = path.relative_to(ROOT).parts[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined.add((package, node.name))
            elif isinstance(node, ast.Name | ast.Attribute):
                name = node.id if isinstance(node, ast.Name) else node.attr
                if isinstance(node.ctx, ast.Store):
                    defined.add((package, name))
                elif isinstance(node, ast.Attribute) and private(name):
                    own = isinstance(node.value, ast.Name) and node.value.id in ("self", "os")
                    used |= set() if own else {(package, name)}
    assert len(used) > 20
    assert not used - defined
