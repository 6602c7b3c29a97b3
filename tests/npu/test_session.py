"""Session on the NPU, against a GE whose graphs return their inputs."""

import pickle
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from esgen import DataType, Format, Graph, GraphError, Session, Tensor, acl
from esgen.npu import CannError
from support.recorder import INJECTED_CODE, build_libraries, graph_with_inputs, graph_with_loop

ONE = np.ones(3, np.float32)
JOIN_A_RUNNING_GE = """
    import ctypes, esgen._cann
    from esgen import GraphBuilder, Session
    ctypes.CDLL({runner!r}).{start}(True)
    builder = GraphBuilder()
    with Session() as session:
        session.run(builder.build_and_reset([builder.create_input(0)]), [1.0])
"""


@pytest.fixture
def session(cann):
    with Session() as session:
        session.add_graph(1, graph_with_inputs({"name": "x"}))
        yield session


def test_calls_come_in_order_with_their_options(cann):
    cann.library("ge_runner").RecorderRestartSessionIds()
    with Session({"ge.exec.deviceId": "1", "a": "b"}) as session:
        assert session.device == "npu"
        assert session.add_graph(7, graph_with_inputs({}), {"c": "d"}) == 0
        assert session.run_graph(7, [Tensor([1.0, 2.0])]) == [Tensor([1.0, 2.0])]
        session.remove_graph(7)
    # The first session of a process has the id of a failed one, and is replaced.
    opening = ["GEInitialize", "Session", "Session", "~Session"]
    assert cann.calls() == [*opening, "LoadFromMem", "AddGraph", "RunGraph", "RemoveGraph", "~Session", "GEFinalize"]
    options = {"a": "b", "ge.exec.deviceId": "1", "ge.graphRunMode": "0", "ge.session_device_id": "1"}
    assert cann.options("GEInitialize") == cann.options("Session") == options
    assert cann.options("AddGraph") == {"c": "d"}


@pytest.mark.parametrize(
    "array",
    [
        np.arange(24, dtype=np.float32).reshape(2, 3, 4).T,
        np.arange(10, dtype=">i4")[::-3],
        np.broadcast_to(np.float16(2), (3, 2)),
        np.array(7, np.int64),
        np.zeros((2, 0), np.float64),
        np.array([True, False]),
        np.array([1.5, -2], ml_dtypes.bfloat16),
        np.array([1, -2, 7], ml_dtypes.int4),
    ],
    ids=["transposed", "big-endian", "broadcast", "scalar", "empty", "bool", "bfloat16", "int4"],
)
def test_arrays_go_in_and_come_out_and_outlive_the_session(cann, array):
    with Session() as session:
        result, other = session.run(graph_with_inputs({}, {}), [array, ONE])
    np.testing.assert_array_equal(result, array.astype(array.dtype.newbyteorder("=")), strict=True)
    np.testing.assert_array_equal(other, ONE, strict=True)
    assert result.flags.writeable


@pytest.mark.parametrize(
    "tensor",
    [
        Tensor(b"\x21\x03", data_type=DataType.DT_INT4, shape=[3]),
        Tensor(np.ones((1, 2, 1, 1), np.float32), format=Format.FORMAT_NCHW),
    ],
    ids=["int4", "NCHW"],
)
def test_tensors_keep_what_arrays_cannot_hold(session, tensor):
    assert session.run_graph(1, [tensor]) == [tensor]


@pytest.mark.parametrize("shape", [[1, 2, 2, 3], [-1, 2, 2, 3]])
def test_an_array_takes_the_declared_format(session, shape):
    image = np.ones((1, 2, 2, 3), np.float32)
    session.add_graph(2, graph_with_inputs({"name": "image", "format": Format.FORMAT_NHWC, "shape": shape}))
    with pytest.raises(ValueError, match=r"'image' is .* in FORMAT_NCHW, but is declared as .* in FORMAT_NHWC"):
        session.run(2, [Tensor(image, format=Format.FORMAT_NCHW)])
    for given in image, Tensor(image), Tensor(image, format=Format.FORMAT_NHWC):
        assert session.run_graph(2, [given]) == [Tensor(image, format=Format.FORMAT_NHWC)]


def test_a_constant_without_its_values_does_not_reach_ge(session, cann, tmp_path):
    graph = Graph.from_bytes(b'graph { op { name: "weight" type: "Const" output_desc { } } }')
    for use in lambda: session.add_graph(2, graph), lambda: graph.compile(tmp_path / "m", soc_version="Ascend910B1"):
        with pytest.raises(GraphError, match="'weight' has no values"):
            use()


def test_a_loop_is_handed_over_in_the_form_that_runs(session, cann):
    graph = graph_with_loop()
    session.add_graph(2, graph)
    assert cann.air.read_bytes() == graph.to_bytes()
    assert b"_parent_node_index" in graph.to_bytes()


def test_a_graph_too_large_for_bytes_goes_through_a_temporary_file(session, cann, monkeypatch, tmp_path):
    def too_large(*args, **kwargs):
        raise GraphError("over the limit of 2 GiB")

    graph = graph_with_loop()
    expected = graph.to_bytes()
    monkeypatch.setattr(Graph, "to_bytes", too_large)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    session.add_graph(2, graph)
    assert cann.calls()[-2:] == ["LoadFromFile", "AddGraph"]
    assert cann.air.read_bytes() == expected
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "other", [np.ones(4, np.float32), np.ones((3, 1), np.float32), np.ones(3, np.int32)], ids=["size", "rank", "type"]
)
def test_inputs_that_ge_would_misread_are_refused(session, cann, other):
    session.run(1, [ONE])
    with pytest.raises(ValueError, match=r"input 'x' is DT_.*the first run compiled the graph for DT_FLOAT \[3\]"):
        session.run(1, [other])
    assert cann.calls().count("RunGraph") == 1
    np.testing.assert_array_equal(session.run(1, [2 * ONE])[0], 2 * ONE)


def test_unknown_sizes_may_vary_between_runs(session, cann):
    session.add_graph(2, graph_with_inputs({"shape": [-1, 2]}, {"shape": [-2]}))
    assert cann.options("AddGraph") == {"ge.jit_compile": "2"}
    for first, second in [((1, 2), ()), ((5, 2), (2, 2))]:
        outputs = session.run(2, [np.ones(first, np.float32), np.ones(second, np.float32)])
        assert [output.shape for output in outputs] == [first, second]
    for wrong in np.ones((1, 3), np.float32), np.ones((1, 2), np.int32):
        with pytest.raises(ValueError, match=r"declared as DT_FLOAT \[-1, 2\]"):
            session.run(2, [wrong, ONE])


def test_options_can_fix_or_free_the_shapes(session):
    session.add_graph(2, graph_with_inputs({"shape": [-1]}), {"ge.jit_compile": "1"})
    session.add_graph(3, graph_with_inputs({"shape": [3]}), {"ge.exec.dataInputsShapeRange": "[1~8]"})
    session.run(2, [ONE])
    session.run(3, [ONE])
    assert session.run(3, [ONE[:2]])[0].shape == (2,)
    with pytest.raises(ValueError, match="the first run compiled"):
        session.run(2, [ONE[:2]])


@pytest.mark.parametrize(("spoiled", "message"), [("short", "has 1 bytes, but .* 12"), ("device", "device memory")])
def test_an_output_that_cannot_be_read_is_an_error(session, monkeypatch, spoiled, message):
    monkeypatch.setenv("RECORDER_OUTPUT", spoiled)
    with pytest.raises(RuntimeError, match=f"output 0 .*{message}"):
        session.run(1, [ONE])


@pytest.mark.parametrize(
    "call", ["GEInitialize", "Session", "LoadFromMem", "AddGraph", "RunGraph", "RemoveGraph", "GEFinalize"]
)
def test_each_failure_carries_its_code_and_text_and_leaves_nothing_open(cann, monkeypatch, call):
    monkeypatch.setenv("RECORDER_FAIL", call)
    with pytest.raises(CannError) as caught, Session() as session:
        session.run(graph_with_inputs({}), [ONE])
    error = pickle.loads(pickle.dumps(caught.value))
    code, shown = (INJECTED_CODE, INJECTED_CODE) if call == "RunGraph" else (0xFFFFFFFF, "0xFFFFFFFF")
    assert (error.call.split("::")[-1], error.code, error.text) == (call, code, f"E99999: {call} went wrong \ufffd")
    assert str(error) == f"{error.call} failed with code {shown}: {error.text}"
    assert cann.calls().count("GEFinalize") == (call != "GEInitialize")

    monkeypatch.delenv("RECORDER_FAIL")
    with Session() as session:
        assert session.run(graph_with_inputs({}), [ONE])[0].shape == (3,)


def test_a_session_that_fails_to_open_leaves_the_others_alone(session, cann, monkeypatch):
    cann.clear()
    monkeypatch.setenv("RECORDER_FAIL", "Session")
    with pytest.raises(CannError, match="Session failed"):
        Session()
    assert set(cann.calls()) == {"Session"}
    assert session.run(1, [ONE])[0].shape == (3,)


def test_ge_runs_from_the_first_session_to_the_last(cann):
    first, second = Session(), Session({"ge.exec.deviceId": "1"})
    assert cann.options("Session")["ge.session_device_id"] == "1"
    first.close()
    assert "GEFinalize" not in cann.calls()
    del second
    assert [call for call in cann.calls() if call.startswith("GE")] == ["GEInitialize", "GEFinalize"]


@pytest.mark.parametrize("start", ["RecorderSetEngineRunning", "RecorderInitializeV2"])
def test_a_ge_that_someone_else_started_is_left_running(cann, start):
    cann.python(JOIN_A_RUNNING_GE.format(runner=str(cann.libraries / "libge_runner.so"), start=start))
    assert "RunGraph" in cann.calls()
    assert "GEFinalize" not in cann.calls()


def test_ge_keeps_running_for_a_library_that_joined_later(cann):
    cann.python(f"""
        import ctypes
        from esgen import Session
        with Session():
            ctypes.CDLL({str(cann.libraries / "libge_runner.so")!r}).RecorderOpenSession()
    """)
    assert "GEFinalize" not in cann.calls()


def test_a_release_that_cannot_be_asked_whether_it_runs(cann, tmp_path):
    build_libraries(tmp_path, cann.libraries.parent / "include", names=["ge_runner"], flags=["-DRECORDER_CANN_8_1"])
    script = JOIN_A_RUNNING_GE.format(runner=str(tmp_path / "libge_runner.so"), start="RecorderSetEngineRunning")
    cann.python(script, LD_LIBRARY_PATH=str(tmp_path))
    assert not {"GEInitialize", "GEFinalize"} & set(cann.calls())
    cann.python(script.replace("(True)", "(False)"), LD_LIBRARY_PATH=str(tmp_path))
    assert [call for call in cann.calls() if call.startswith("GE")] == ["GEInitialize", "GEFinalize"]


def test_acl_is_finalised_only_after_ge(cann):
    with acl.Runtime():
        session = Session()
    session.close()
    assert cann.calls()[-3:] == ["~Session", "GEFinalize", "aclFinalizeReference"]


def test_closing_during_a_run_waits_for_it(session, cann, monkeypatch):
    monkeypatch.setenv("RECORDER_HOLD", "RunGraph")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(session.run, 1, [ONE])
        cann.wait_for("RunGraph")
        session.close()
        assert cann.calls()[-1] == "RunGraph"
        cann.let_go()
        np.testing.assert_array_equal(running.result()[0], ONE)
    assert cann.calls()[-2:] == ["~Session", "GEFinalize"]


def test_two_sessions_take_turns(session, cann, monkeypatch):
    monkeypatch.setenv("RECORDER_HOLD", "RunGraph")
    with Session() as other, ThreadPoolExecutor() as pool:
        other.add_graph(1, graph_with_inputs({}))
        first = pool.submit(session.run, 1, [ONE])
        cann.wait_for("RunGraph")
        second = pool.submit(other.run, 1, [2 * ONE])
        finished_early = wait([second], timeout=0.1).done
        cann.let_go()
        assert (first.result()[0][0], second.result()[0][0], finished_early) == (1, 2, set())


def test_threads_take_turns_in_a_session_and_share_ge(session):
    def work(value):
        with Session():
            return session.run(1, [value * ONE])[0][0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(100))) == list(range(100))


@pytest.mark.parametrize("options", [{"ge.exec.deviceId": "npu:1"}, {"ge.exec.deviceId": "-1"}, {"a": "b\0c"}])
def test_options_that_ge_would_misread_are_refused(cann, options):
    with pytest.raises(ValueError, match=r"device id|null character"):
        Session(options)
    assert not cann.calls()


def test_cann_loads_on_first_use_and_is_finalised_at_exit_but_not_by_a_forked_child(cann):
    printed = cann.python("""
        import os, sys
        import esgen.npu
        from esgen import Session, acl
        print("esgen._cann" in sys.modules, flush=True)
        session = Session()
        buffer = acl.Buffer(acl.Device(), 4)
        if os.fork() == 0:
            try:
                buffer.read()
            except RuntimeError as error:
                print(error)
            sys.exit()
        os.wait()
    """)
    assert printed == "False\nthis Buffer belongs to the parent process\n"
    ending = ["aclrtSynchronizeDevice", "aclrtFree", "aclrtResetDevice", "~Session", "GEFinalize"]
    assert cann.calls()[cann.calls().index("aclrtMalloc") + 1 :] == [*ending, "aclFinalizeReference"]


def test_libraries_that_do_not_load_are_explained(cann, tmp_path):
    Path(tmp_path, "librecording_ge_runner.so").touch()
    code = "import esgen, pytest; print(pytest.raises(RuntimeError, esgen.Session).value)"
    printed = cann.python(code, LD_LIBRARY_PATH=str(tmp_path))
    assert "cannot load CANN" in printed and "librecording_ge_runner.so" in printed and "set_env.sh" in printed


def test_a_build_without_cann_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr("esgen.npu.extension.find_spec", lambda name: None)
    monkeypatch.setattr("esgen.npu.extension.cann.__dict__", {})
    for use in (
        lambda: Session(device="npu"),
        acl.Device,
        lambda: graph_with_loop().compile(tmp_path / "m", soc_version="A"),
    ):
        with pytest.raises(RuntimeError, match="built without CANN"):
            use()
    assert not list(tmp_path.iterdir())
