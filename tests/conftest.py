import os
from pathlib import Path

import pytest

from support.remaining import Remaining


def pytest_addoption(parser):
    parser.addoption("--remaining", action="store_true", help="leave out the tests that passed in the last run")


def pytest_configure(config):
    config.pluginmanager.register(Remaining(config))


def _folder_from_environment(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def reference_dir():
    """What the original gen_esb and the real GE libraries produced."""
    return _folder_from_environment("ESGEN_REFERENCE_DIR")


@pytest.fixture(scope="session")
def cann81_headers():
    """CANN 8.1's opp/built-in/op_proto/inc."""
    return _folder_from_environment("ESGEN_CANN81_PROTOS")
