from pathlib import Path

import pytest

from esgen import GraphBuilder
from support.python_package import build_package, imported


@pytest.fixture
def builder():
    return GraphBuilder("g")


@pytest.fixture
def x(builder):
    """Nothing is declared for it, so no call is refused for its type or shape."""
    return builder.create_input(0, name="x")


@pytest.fixture(scope="session")
def odd_folder(tmp_path_factory):
    return build_package(tmp_path_factory, "es_odd", Path(__file__).with_name("odd_ops.h"))


@pytest.fixture(scope="module")
def odd(odd_folder):
    with imported(odd_folder, "es_odd") as package:
        yield package
