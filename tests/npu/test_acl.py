"""esgen.acl, against an ACL that reports each use of freed memory, of a dead stream and of the wrong device."""

import copy
import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from esgen import Tensor, acl
from support.recorder import INJECTED_CODE, build_libraries

DATA = np.arange(6, dtype=np.int32).reshape(2, 3)


@pytest.fixture
def device(cann):
    with acl.Runtime(), acl.Device() as device:
        yield device


def round_trip(folder):
    with (
        acl.Runtime("acl.json"),
        acl.Device(1) as device,
        acl.ArgumentDump(folder),
        acl.Stream(device) as stream,
        acl.Buffer.from_array(device, DATA) as source,
        acl.Buffer(device, source.size) as target,
    ):
        target.copy_from(source, stream)
        return target.read(np.int32, DATA.shape)


def test_calls_come_in_order(cann, tmp_path):
    np.testing.assert_array_equal(round_trip(tmp_path), DATA, strict=True)
    wait = "aclrtSynchronizeDevice"
    assert cann.lines() == [
        *["aclInit acl.json", "aclrtSetDevice 1", f"aclopStartDumpArgs {tmp_path}", "aclrtCreateStream"],
        *["aclrtMalloc 24", wait, "aclrtMemcpy", "aclrtMalloc 24", "aclrtMemcpyAsync", wait, "aclrtMemcpy"],
        *[wait, "aclrtFree", wait, "aclrtFree", "aclrtSynchronizeStream", "aclrtDestroyStream"],
        *["aclopStopDumpArgs", "aclrtResetDevice 1", "aclFinalizeReference"],
    ]


@pytest.mark.parametrize(
    "call",
    [
        *["aclInit", "aclrtSetDevice", "aclopStartDumpArgs", "aclrtCreateStream", "aclrtMalloc", "aclrtMemcpy"],
        *["aclrtMemcpyAsync", "aclrtSynchronizeDevice", "aclrtFree", "aclrtSynchronizeStream", "aclrtDestroyStream"],
        *["aclopStopDumpArgs", "aclrtResetDevice", "aclFinalizeReference"],
    ],
)
def test_each_failure_carries_its_code_and_text_and_the_rest_is_freed(cann, tmp_path, monkeypatch, call):
    monkeypatch.setenv("RECORDER_FAIL", call)
    with pytest.raises(acl.CannError) as caught:
        round_trip(tmp_path)
    error = caught.value
    assert (error.call, error.code, error.text) == (call, INJECTED_CODE, f"E99999: {call} went wrong \ufffd")
    assert cann.calls()[-1] == ("aclInit" if call == "aclInit" else "aclFinalizeReference")


def test_a_device_without_a_context_is_given_back(cann, monkeypatch):
    monkeypatch.setenv("RECORDER_FAIL", "aclrtGetCurrentContext")
    with pytest.raises(acl.CannError, match=r"^aclrtGetCurrentContext failed with code 107002$"):
        acl.Device()
    assert cann.calls()[-1] == "aclrtResetDevice"


def test_any_order_of_closing_is_safe(cann):
    for order in itertools.permutations(range(5)):
        runtime, device = acl.Runtime(), acl.Device()
        stream, source, target = acl.Stream(device), acl.Buffer.from_array(device, DATA), acl.Buffer(device, 24)
        target.copy_from(source, stream)
        for index in order:
            if not target.closed and index == order[-1]:
                np.testing.assert_array_equal(target.read(np.int32), DATA.ravel())
            (runtime, device, stream, source, target)[index].close()
        assert cann.calls()[-1] == "aclFinalizeReference"
        cann.clear()


def test_what_is_dropped_is_freed(cann):
    runtime = acl.Runtime()
    buffer = acl.Buffer.from_array(acl.Device(), b"abc")
    del runtime
    assert bytes(buffer.read()) == b"abc"
    del buffer
    assert cann.calls()[-3:] == ["aclrtFree", "aclrtResetDevice", "aclFinalizeReference"]


def test_what_is_closed_refuses_every_use(device, cann):
    stream, buffer, other = acl.Stream(device), acl.Buffer(device, 4), acl.Buffer(device, 4)
    assert stream.handle and buffer.address != other.address
    for each in (stream, buffer, device) * 2:
        each.close()
    cann.clear()
    for use in [
        *[device.synchronize, device.make_current, lambda: acl.Stream(device), lambda: acl.Buffer(device, 1)],
        *[stream.synchronize, lambda: stream.handle, lambda: other.copy_from(other, stream), stream.__enter__],
        *[buffer.read, lambda: buffer.write(b"1"), lambda: buffer.address, lambda: other.copy_from(buffer)],
    ]:
        with pytest.raises(RuntimeError, match="is closed"):
            use()
    assert not cann.calls()
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(other)
    other.close()


def test_closing_during_a_copy_waits_for_it(device, cann, monkeypatch):
    buffer = acl.Buffer.from_array(device, b"abc")
    cann.clear()
    monkeypatch.setenv("RECORDER_HOLD", "aclrtMemcpy")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(buffer.read)
        cann.wait_for("aclrtMemcpy")
        buffer.close()
        assert "aclrtFree" not in cann.calls()
        cann.let_go()
        assert bytes(reading.result()) == b"abc"
    assert cann.calls()[-1] == "aclrtFree"


def test_each_object_uses_its_own_device_and_leaves_the_current_one(device, cann):
    current = cann.library("ascendcl").RecorderCurrentDevice
    with acl.Buffer.from_array(device, b"0") as first, acl.Device(1) as other, acl.Buffer(other, 1) as second:
        assert (bytes(first.read()), current()) == (b"0", 1)
        device.make_current()
        assert current() == 0
        with pytest.raises(ValueError, match=r"one device.*\[0, 1\]"):
            second.copy_from(first)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (DATA.T, DATA.T.copy()),
        (DATA.astype(">i4"), DATA),
        (np.float32(2), np.array([2], np.float32)),
        (Tensor(DATA), DATA),
        (memoryview(b"abcd")[::2], np.frombuffer(b"ac", np.uint8)),
        (b"", DATA[:0]),
    ],
    ids=["transposed", "big-endian", "scalar", "tensor", "strided-bytes", "empty"],
)
def test_the_device_gets_elements_in_c_order(device, data, expected):
    with acl.Buffer.from_array(device, data) as source, acl.Buffer(device, source.size) as target:
        target.copy_from(source)
        assert bytes(target.read()) == expected.tobytes()


def test_copies_that_do_not_fit_are_refused(device, cann):
    with acl.Buffer(device, 6) as buffer, acl.Buffer(device, 7) as larger:
        for error, use in [
            (ValueError, lambda: buffer.write(bytes(7))),
            (ValueError, lambda: buffer.copy_from(larger)),
            (ValueError, lambda: buffer.read(np.int32)),
            (ValueError, lambda: buffer.read(np.int32, [2])),
            (ValueError, lambda: buffer.read(np.int8, [2**40, 2**40])),
            (ValueError, lambda: buffer.read(np.int8, [-1])),
            (TypeError, lambda: buffer.read(object, [0])),
            (TypeError, lambda: buffer.write(np.array([None]))),
            (TypeError, lambda: buffer.write([1, 2])),
            (TypeError, lambda: buffer.copy_from(b"1")),
            (ValueError, lambda: acl.Buffer(device, -1)),
            (TypeError, lambda: acl.Buffer(0, 1)),
            (ValueError, lambda: acl.Device(2**32)),
        ]:
            with pytest.raises(error):
                use()
        assert cann.calls()[-1] == "aclrtMalloc"


def test_acl_that_nobody_asked_for_by_name_starts_once_and_stays(cann):
    assert (acl.device_count(), acl.soc_version()) == (2, "Recorder1")
    acl.Device().close()
    acl.Runtime().close()
    assert [call for call in cann.calls() if not call.startswith("aclrt")] == ["aclInit"]
    with pytest.raises(RuntimeError, match=r"already initialised, so acl\.json would have no effect"):
        acl.Runtime("acl.json")


@pytest.mark.parametrize("joins_first", [True, False])
def test_acl_stays_for_another_library_that_uses_it(cann, joins_first):
    other = cann.library("ascendcl")
    if joins_first:
        other.RecorderJoinAcl()
    with acl.Runtime():
        if not joins_first:
            other.RecorderJoinAcl()
    assert other.RecorderAclUsers() == 1
    other.RecorderLeaveAcl()


def test_an_argument_dump_has_its_files_once_closed(cann, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with acl.ArgumentDump("dump") as dump:
        with pytest.raises(RuntimeError, match="when the dump is closed"):
            dump.files  # noqa: B018
        with pytest.raises(acl.CannError, match="aclopStartDumpArgs failed with code 500001"):
            acl.ArgumentDump("second")
        assert "aclopStopDumpArgs" not in cann.calls()
        monkeypatch.chdir("/")
    assert dump.files == [tmp_path / f"dump/{os.getpid()}_debug/Add_float_ND_4_0.json"]


def test_dump_paths_come_from_the_configuration(cann):
    with acl.Runtime("acl.json"):
        assert acl.dump_path(acl.DumpType.DATA_DUMP) == Path("/dumps/data")
        assert acl.dump_path(acl.DumpType.AIC_ERR_NORM_DUMP) is None


def test_cann_8_1_lacks_the_later_calls_and_is_finalised_only_by_its_owner(cann, recording_cann, tmp_path):
    build_libraries(tmp_path, recording_cann / "include", names=["ascendcl"], flags=["-DRECORDER_CANN_8_1"])
    script = f"""
        import ctypes
        from esgen import acl
        if FOREIGN:
            ctypes.CDLL({str(tmp_path / "libascendcl.so")!r}).RecorderJoinAcl()
        for _ in range(2):
            acl.Device().close()
        try:
            acl.dump_path(acl.DumpType.DATA_DUMP)
        except NotImplementedError as error:
            print(error)
    """
    for foreign, ending in ("False", ["aclFinalize"]), ("True", []):
        cann.clear()
        assert "came with 9.0" in cann.python(script.replace("FOREIGN", foreign), LD_LIBRARY_PATH=str(tmp_path))
        assert [call for call in cann.calls() if "inalize" in call] == ending
