"""`lint-imports` keeps the layers. Within one, this keeps the files from importing each other in a circle."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import foldwise

SOURCE = Path(foldwise.__file__).parent
FILES = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imported_by(path):
    """Also those within a function, and those for types alone."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                as_a_file = f"{node.module}.{alias.name}"
                yield as_a_file if as_a_file in FILES else node.module


def test_no_files_import_each_other_in_a_circle():
    imports = {name: FILES.keys() & imported_by(path) for name, path in FILES.items()}
    assert "foldwise.search.run" in imports["foldwise.api.select"]
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))
