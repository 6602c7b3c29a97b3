import gc
import os
import sys

import pytest

import esgen
from esgen.npu import acl
from support.recorder import Recording, build_extension, build_libraries, wheel_headers
from support.shared import shared_folder


@pytest.fixture(scope="session")
def recording_cann(tmp_path_factory):
    """A folder shaped like an installed CANN, with the extension in python/."""

    def fill(home):
        include = wheel_headers(home / "include")
        build_libraries(home / "lib64", include)
        build_extension(home / "python", include, home / "lib64")

    return shared_folder(tmp_path_factory, "recording-cann", fill)


@pytest.fixture
def cann(recording_cann, tmp_path_factory, monkeypatch):
    """Gives this process and its children the extension. The test fails if it misuses or leaks anything."""
    recording = Recording(tmp_path_factory.mktemp("recording") / "log", recording_cann / "lib64")
    extension = str(recording_cann / "python")
    monkeypatch.setenv("RECORDER_LOG", str(recording.log))
    monkeypatch.setenv("PYTHONPATH", extension, prepend=os.pathsep)
    monkeypatch.setattr(esgen, "__path__", [extension, *esgen.__path__])
    monkeypatch.delitem(sys.modules, "esgen._cann", raising=False)
    monkeypatch.setattr("esgen.npu.extension.cann.__dict__", {})
    open_count = recording.library("recorder").RecorderOpenCount
    before = open_count()
    yield recording
    monkeypatch.delenv("RECORDER_FAIL", raising=False)
    acl._until_exit.clear()
    if open_count() != before:
        gc.collect()
    sys.modules.pop("esgen._cann", None)
    assert not recording.faults
    assert open_count() == before
