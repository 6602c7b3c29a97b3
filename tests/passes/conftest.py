import pytest

from esgen import passes


@pytest.fixture(autouse=True)
def empty_registry():
    yield
    passes.clear_registered_passes()
