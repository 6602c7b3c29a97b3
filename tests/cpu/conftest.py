import pytest

from support.cpu import EVERY_TYPE, Draw


@pytest.fixture(params=EVERY_TYPE, ids=str)
def dtype(request):
    return request.param


@pytest.fixture
def draw(request):
    return Draw(request.node.name)
