import json
import shutil
from datetime import date
from itertools import count

import pytest

from support import faults
from support.codegen import archive, contents, gen_esb, reg_op, succeed, unary, write_protos

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture
def registry(tmp_path):
    archive(tmp_path / "history", write_protos(tmp_path, unary("Foo")), "1.0", "2026-03-01")
    return tmp_path / "history"


def extraction(registry, version, day="2026-04-01"):
    flags = {"protos": registry.parent / "protos.h", "output_dir": registry, "release_version": version}
    return [
        "--es_mode=extract_history",
        f"--release_date={day}",
        *(f"--{name}={value}" for name, value in flags.items()),
    ]


def versions(registry):
    return [release["release_version"] for release in json.loads((registry / "index.json").read_text())["releases"]]


def test_cann_gives_the_bytes_of_its_own_tool(reference_dir, cann81_headers, tmp_path):
    archive(tmp_path, cann81_headers, "8.1.RC1", "2025-04-30")
    assert contents(tmp_path) == contents(reference_dir / "registry-8.1")


def test_a_release_holds_every_operator_and_its_branch(registry, tmp_path):
    write_protos(tmp_path, unary("Foo", "Data", "Switch"))
    succeed(*extraction(registry, "0.9", "2026-01-01"), "--branch_name=发布", "--exclude_ops=Foo")
    files = contents(registry / "registry/0.9")
    assert files["metadata.json"].decode() == '{\n  "branch_name": "发布",\n  "release_version": "0.9"\n}'
    assert [op["op_type"] for op in json.loads(files["operators.json"])["operators"]] == ["Data", "Foo", "Switch"]
    assert versions(registry) == ["0.9", "1.0"]


def test_the_date_is_today_unless_given(registry):
    before = date.today().isoformat()
    succeed(*extraction(registry, "2.0", day=""))
    releases = json.loads((registry / "index.json").read_text())["releases"]
    assert {release["release_date"] for release in releases} & {before, date.today().isoformat()}


@pytest.mark.parametrize(
    ("version", "day", "cause"),
    [
        ("1.0", "2026-04-01", "already archived"),
        ("", "2026-04-01", "needs --release_version"),
        ("../x", "2026-04-01", "name of a folder"),
        ("..", "2026-04-01", "name of a folder"),
        *(("2.0", day, "not a date") for day in ("2025-02-31", "2025-2-3", "20250203", "1899-12-31")),
    ],
)
def test_a_refused_release_writes_nothing(registry, tmp_path, version, day, cause):
    write_protos(tmp_path, unary("Other"))
    before = contents(tmp_path)
    outcome = gen_esb(*extraction(registry, version, day))
    assert (outcome.status, contents(tmp_path)) == (1, before)
    assert cause in outcome.err


@pytest.mark.parametrize(
    "index",
    [None, "", '{"releases": [', "[]", '{"releases": [7]}']
    + [
        json.dumps({"releases": [{"release_version": v, "release_date": d}]})
        for v, d in [("../x", "2026-01-01"), ("1", "")]
    ],
)
def test_a_damaged_index_is_neither_replaced_nor_ignored(registry, tmp_path, index):
    (registry / "index.json").unlink()
    if index is not None:
        (registry / "index.json").write_text(index)
    before = contents(tmp_path)
    generation = [f"--protos={tmp_path / 'protos.h'}", f"--output_dir={tmp_path}", f"--history_registry={registry}"]
    for arguments in (extraction(registry, "2.0"), generation):
        outcome = gen_esb(*arguments)
        assert (outcome.status, contents(tmp_path)) == (1, before)
        assert "index.json" in outcome.err


def test_a_release_that_the_index_has_lost_is_not_overwritten(registry):
    (registry / "index.json").write_text('{"releases": []}')
    before = contents(registry)
    assert "not in the index" in gen_esb(*extraction(registry, "1.0")).err
    assert contents(registry) == before


def test_what_another_tool_put_in_the_index_is_kept(registry):
    entry = {"release_version": "1.0", "release_date": "2026-02-31", "note": "x"}
    (registry / "index.json").write_text("\ufeff" + json.dumps({"releases": [entry], "version": "1.1.0"}), "utf-8")
    succeed(*extraction(registry, "2.0"))
    index = json.loads((registry / "index.json").read_text())
    assert (index["releases"][0], index["version"]) == (entry, "1.1.0")


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("run", [faults.run_killed_at, faults.run_failing_at])
def test_an_interrupted_run_damages_nothing(registry, tmp_path, run, is_first):
    if is_first:
        shutil.rmtree(registry)
        registry.mkdir()
    before = contents(registry)
    whole, trial = shutil.copytree(registry, tmp_path / "whole"), tmp_path / "trial"
    succeed(*extraction(whole, "2.0"))
    for step in count(1):
        shutil.rmtree(trial, ignore_errors=True)
        status = run(step, extraction(shutil.copytree(registry, trial), "2.0"))
        if contents(trial).get("index.json") == before.get("index.json"):
            assert status in (1, faults.KILLED)
            assert contents(trial).items() >= before.items()
            succeed(*extraction(trial, "2.0"))
        assert contents(trial).items() >= contents(whole).items()
        assert not list(trial.rglob("*.tmp"))
        if status == 0:
            break
    assert step > 8


def test_runs_at_once_each_add_their_release(registry):
    wanted = ["2.0", "3.0", "4.0", "5.0", "2.0", "2.0"]
    assert sorted(faults.run_together([extraction(registry, version) for version in wanted])) == [0, 0, 0, 0, 1, 1]
    assert sorted(versions(registry)) == sorted(path.name for path in (registry / "registry").iterdir())
    assert len(versions(registry)) == 5


@pytest.mark.parametrize(
    ("flags", "input_counts"),
    [
        ({}, [5, 4, 3, 2]),
        ({"release_version": "not archived"}, [5, 4, 3, 2]),
        ({"release_version": "r2"}, [5, 2, 1]),
        ({"release_version": "r3"}, [5, 3, 2, 1]),
        ({"release_version": "next", "release_date": "2022-01-01"}, [5, 4, 3]),
        ({"release_version": "next", "release_date": "2030-01-01"}, [5]),
    ],
)
def test_the_window_is_the_year_up_to_the_release(tmp_path, flags, input_counts):
    def with_inputs(size):
        inputs = [f"OPTIONAL_INPUT(x{index})" for index in range(1, size)]
        return write_protos(tmp_path, reg_op("Foo", "INPUT(x0)", *inputs, "ATTR(k, Int, 0)"))

    for size, day in enumerate(["2020-01-02", "2020-06-01", "2021-01-01", "2021-01-02"], 1):
        archive(tmp_path / "history", with_inputs(size), f"r{size}", day)
    succeed(protos=with_inputs(5), output_dir=tmp_path, history_registry=tmp_path / "history", **flags)
    lines = (tmp_path / "es_Foo.h").read_text().splitlines()
    assert [line.count("&x") for line in lines if line.startswith("inline")] == input_counts


def test_a_damaged_release_stops_generation(registry, tmp_path):
    (registry / "registry/1.0/operators.json").write_text('{"operators": [')
    outcome = gen_esb(protos=tmp_path / "protos.h", output_dir=tmp_path / "out", history_registry=registry)
    assert outcome.status == 1
    assert "1.0/operators.json:1:" in outcome.err
    assert not (tmp_path / "out").exists()


def test_the_manifest_names_the_registry_files(registry, tmp_path):
    manifest = tmp_path / "files.cmake"
    succeed(protos=tmp_path / "protos.h", output_dir=tmp_path, history_registry=registry, cmake_manifest=manifest)
    assert all(f'"{registry / name}"' in manifest.read_text() for name in ("index.json", "registry/1.0/operators.json"))
