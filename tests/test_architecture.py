"""Each concept stands once, rooms import only those below them, and the public classes explain themselves."""

import inspect

import pytest
from importlinter.cli import lint_imports

import esgen
from gen_esb.emit import enums
from support import ROOT


def test_the_import_contracts_hold():
    assert lint_imports(config_filename=str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_the_copies_of_the_enumerations_are_current():
    for path, text in enums.emit().items():
        assert (ROOT / path).read_text() == text, "run `python -m gen_esb.emit.enums`"


@pytest.mark.parametrize("input_type", esgen.InputType)
def test_every_input_type_is_an_input(input_type):
    builder = esgen.GraphBuilder()
    graph = builder.build_and_reset([builder.create_input(0, type_str=input_type.value)])
    assert [node.type for node in graph.inputs] == [input_type.value]
    assert graph.check() == []


@pytest.mark.parametrize("name", ["Node", "Graph", "GraphBuilder", "TensorHolder", "Tensor", "TensorDesc", "Prototype"])
def test_public_methods_have_docstrings(name):
    members = inspect.getmembers(getattr(esgen, name))
    assert [name for name, member in members if not name.startswith("_") and not member.__doc__] == []
