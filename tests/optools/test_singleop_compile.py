import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from esgen import singleop
from esgen.commands import main
from esgen.singleop import Status
from gen_esb.diagnostics import InputError
from support.tools import PROTOS, FakeToolkit, operators

COMPILED, UP_TO_DATE, FAILED = Status


@pytest.fixture(autouse=True)
def toolkit(tmp_path, monkeypatch):
    toolkit = FakeToolkit(tmp_path / "my cann")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(toolkit.root))
    monkeypatch.chdir(tmp_path)
    return toolkit


def cases(*names, size=2):
    inputs = {"x": {"dtype": "float", "shape": [size]}}
    return singleop.sweep(operators()["Copy"], inputs=inputs, outputs={"y": "x"}, name="$name", over={"name": names})


def statuses(cases, soc="310P", jobs=1, **options):
    return [result.status for result in singleop.compile_cases(cases, "out", soc, jobs=jobs, **options)]


def command(*names):
    singleop.write_json(cases(*names), "ops.json")
    return ["singleop", "compile", "ops.json", f"--protos={PROTOS}", "--soc=910B3", "--output=out", "-j1"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_stopped(pids):
    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
        except OSError:
            return False

    assert pids
    wait_until(lambda: not any(map(is_running, pids)))


def test_cases_share_a_process_and_leave_only_models(toolkit):
    results = singleop.compile_cases(cases("a", "b", "suffixed"), "out", "310p", jobs=1)
    assert [json.loads(result.path.read_text())["name"] for result in results] == ["a", "b", "suffixed"]
    assert [call["names"] for call in toolkit.notes("calls")] == [["a", "b", "suffixed"]]
    assert sorted(path.name for path in Path("out").iterdir()) == [".esgen", "a.om", "b.om", "suffixed.om"]
    assert sorted(path.name for path in Path().iterdir()) == ["my cann", "out"]


def test_processes_run_side_by_side():
    assert statuses(cases("meet1", "meet2"), jobs=2, timeout=60) == [COMPILED, COMPILED]


def test_atc_gets_the_options_as_they_are_and_the_users_environment(toolkit, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    monkeypatch.setenv("MAX_COMPILE_CORE_NUMBER", "3")
    before = dict(os.environ)
    assert main([*command("a"), "--cores=8", "--atc-option=--log=$(a b);", "--atc-option=--mode=0"]) == 0
    (call,) = toolkit.notes("calls")
    assert call["options"].items() >= {"soc_version": "Ascend910B3", "aicore_num": "8", "log": "$(a b);"}.items()
    assert call["environment"].items() >= before.items()
    assert "LD_LIBRARY_PATH" not in call["environment"]
    assert dict(os.environ) == before


def test_a_failure_hidden_by_the_last_status_is_listed_with_its_own_message(toolkit, capsys):
    arguments = command("fail1", "fail2", "silent", "good")
    Path("direct").mkdir()
    atc = [toolkit.atc, "--singleop=../ops.json", "--output=."]
    assert subprocess.run(atc, cwd="direct", capture_output=True).returncode == 0

    assert main(arguments) == 1
    printed = capsys.readouterr()
    assert printed.out == "out for Ascend910B3: 1 compiled, 0 up to date, 3 failed\n"
    assert printed.err.splitlines()[:2] == [
        "ops.json: error: [0]: Copy (fail1): atc exited with status 255",
        "    EZ3002: Optype [Copy] of fail1 is unsupported.",
    ]
    assert "Copy (silent): atc exited with status 0 but wrote no model" in printed.err
    assert "of fail2 is unsupported" in Path("out/fail2.atc.log").read_text()


def test_an_old_model_is_no_success():
    Path("out/.esgen").mkdir(parents=True)
    for name in "silent.om", ".esgen/silent":
        Path("out", name).write_text("old")
    assert "wrote no model" in singleop.compile_cases(cases("silent"), "out", "310P")[0].message


def test_a_file_of_the_users_stays_and_only_a_model_fails_its_case():
    Path("out").mkdir()
    mine = [Path("out", name) for name in ("a.om", "b.atc.log", "fail1.atc.log")]
    for path in mine:
        path.write_text("mine")
    for second in COMPILED, singleop.Status.UP_TO_DATE:
        results = singleop.compile_cases(cases("a", "b", "fail1"), "out", "310P")
        assert [result.status for result in results] == [FAILED, second, FAILED]
        assert "is unsupported" in results[2].path.read_text()
        assert [path.read_text() for path in mine] == ["mine"] * 3


def test_a_crash_keeps_no_partial_model_and_spares_the_other_cases():
    results = singleop.compile_cases(cases("a", "crash", "b"), "out", "310P", jobs=1)
    assert [result.status for result in results] == [COMPILED, FAILED, COMPILED]
    assert "killed by signal 9" in results[1].message
    assert not Path("out/crash.om").exists()


def test_a_hang_is_stopped_with_its_workers(toolkit):
    results = singleop.compile_cases(cases("hang", "after"), "out", "310P", jobs=1, timeout=3)
    assert [result.status for result in results] == [FAILED, COMPILED]
    assert results[0].message.startswith("atc was stopped after 3 s")
    assert_stopped([pid for pids in toolkit.notes("hanging") for pid in pids])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_atc_and_keeps_what_is_done(toolkit, tmp_path, number):
    Path("temporary").mkdir()
    process = subprocess.Popen(
        [sys.executable, "-m", "esgen", *command("a", "b", "hang")],
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path / "temporary")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs inherit it as ignored.
    )
    wait_until(lambda: toolkit.notes("hanging") and Path("out/.esgen/a").exists())
    process.send_signal(number)
    assert process.communicate()[1].startswith(b"interrupted")
    assert process.returncode == 130
    assert_stopped(toolkit.notes("hanging")[0])
    assert list(Path("temporary").iterdir()) == []
    assert statuses(cases("a"), "910B3") == [UP_TO_DATE]


def test_only_what_changed_is_compiled_again(toolkit, monkeypatch, tmp_path):
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(tmp_path / "vendor"))
    Path("vendor").mkdir()
    assert statuses(cases("a")) == [COMPILED]
    assert statuses(cases("a", "b")) == [UP_TO_DATE, COMPILED]
    assert statuses(cases("a"), force=True) == [COMPILED]
    for changed in ["out/a.om", "vendor/kernel.o", toolkit.root / "x86_64-linux/ascend_toolkit_install.info"]:
        Path(changed).write_text("new")
        assert statuses(cases("a")) == [COMPILED]
    assert statuses(cases("a", size=3)) == [COMPILED]
    assert statuses(cases("a", size=3), "910B3") == [COMPILED]
    assert statuses(cases("a", size=3), "910B3", cores=4) == [COMPILED]
    assert statuses(cases("a", size=3), "910B3", cores=4) == [UP_TO_DATE]


def test_the_progress_bar(capsys):
    statuses(cases("a", "b"), progress=True)
    assert "Ascend310P3:   0%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cores": 9}, "Ascend310P3 has 8 AI cores"),
        ({"soc": "910B3", "cores": 40}, "Ascend910B3 has 20 AI cores"),
        ({"jobs": 0}, "above 0"),
        ({"atc_options": ["--output=elsewhere"]}, "sets atc's --output itself"),
        *(
            ({"atc_options": [option]}, "atc refuses")
            for option in ["--framework=1", "--insert_op_conf=a", "--display_model_info=1", "--mode=1"]
        ),
        ({"soc": "910B"}, "any of Ascend910B1, Ascend910B3, Ascend910B4-1, Ascend910B;"),
        ({"soc": "310B"}, "any of Ascend310B1, Ascend310B4;"),
        ({"soc": "910C3"}, "unknown SoC '910C3'; did you mean Ascend910B3"),
    ],
)
def test_bad_options_start_nothing(toolkit, options, message):
    with pytest.raises(InputError, match=message):
        statuses(cases("a"), **options)
    assert toolkit.notes("calls") == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("310P", ("Ascend310P3", 8, 7)),
        ("ascend310p1", ("Ascend310P1", 10, 8)),
        ("910B3", ("Ascend910B3", 20, 40)),
        ("Ascend910B", ("Ascend910B", 30, 0)),
        ("910_93", ("Ascend910_9392", 24, 48)),
    ],
)
def test_socs_come_from_the_toolkit(name, expected):
    soc = singleop.Toolkit.find().soc(name)
    assert (soc.name, soc.ai_cores, soc.vector_cores) == expected


def test_core_counts_are_variables():
    inputs = {"x": {"dtype": "float", "shape": ["$ai_cores", "$vector_cores"]}}
    keys = {"inputs": inputs, "outputs": {"y": "x"}}
    (case,) = singleop.sweep(operators()["Copy"], soc=singleop.Toolkit.find().soc("910B1"), **keys)
    assert case.outputs["y"][0].shape == (24, 48)
    with pytest.raises(InputError, match="needs --soc"):
        singleop.sweep(operators()["Copy"], **keys)


def test_finding_atc(toolkit, monkeypatch, capsys):
    monkeypatch.delenv("ASCEND_HOME_PATH")
    monkeypatch.setenv("PATH", "")
    assert main(["singleop", "socs"]) == 1
    assert "source CANN's set_env.sh" in capsys.readouterr().err
    assert main(["singleop", "socs", f"--atc={toolkit.atc}"]) == 0
    assert ["Ascend910B3", "20", "40"] in [line.split() for line in capsys.readouterr().out.splitlines()]
    monkeypatch.setenv("PATH", str(toolkit.atc.parent))
    assert singleop.Toolkit.find().atc == toolkit.atc
