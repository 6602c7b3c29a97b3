import shutil
from itertools import count

import pytest

from support import faults
from support.codegen import contents, gen_esb, reg_op, succeed, unary, write_protos

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def request(tmp_path, text, module="all", output="out"):
    protos = write_protos(tmp_path, text, f"{module}.h")
    return [f"--protos={protos}", f"--output_dir={tmp_path / output}", f"--module_name={module}", "--no_ge_plugin"]


def generated(folder):
    return {name: data for name, data in contents(folder).items() if not name.startswith(".gen_esb")}


def test_only_changed_files_are_written(tmp_path):
    def identities():
        return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in (tmp_path / "out").glob("es*")}

    succeed(*request(tmp_path, unary("Foo", "Bar")))
    before = identities()
    assert "0 files written" in succeed(*request(tmp_path, unary("Foo", "Bar"))).out
    assert identities() == before
    succeed(*request(tmp_path, unary("Bar") + reg_op("Foo", "INPUT(z)")))
    assert {name for name, now in identities().items() if now != before[name]} == {
        "es_Foo.h",
        "es_Foo_c.h",
        "es_Foo.cpp",
    }


def test_an_edited_or_deleted_file_is_restored(tmp_path):
    arguments = request(tmp_path, unary("Foo"))
    succeed(*arguments)
    before = contents(tmp_path / "out")
    (tmp_path / "out/es_Foo.h").write_bytes(before["es_Foo.h"] + b"\n")
    (tmp_path / "out/es_Foo.cpp").unlink()
    succeed(*arguments)
    assert contents(tmp_path / "out") == before


def test_only_its_own_stale_files_are_removed(tmp_path):
    succeed(*request(tmp_path, unary("Foo", "Bar")), "--shards=2")
    (tmp_path / "out/es_Mine.h").write_text("mine")
    succeed(*request(tmp_path, unary("Foo")))
    succeed(*request(tmp_path, unary("Foo"), output="fresh"))
    assert contents(tmp_path / "out") == {**contents(tmp_path / "fresh"), "es_Mine.h": b"mine"}
    assert not (tmp_path / "out/shards").exists()


def test_a_damaged_record_removes_nothing_outside_the_folder(tmp_path):
    arguments = request(tmp_path, unary("Foo"))
    succeed(*arguments)
    (tmp_path / "out/.gen_esb/all.files").write_bytes(b"../all.h\n%s\n.\n\xff\0\n" % bytes(tmp_path / "all.h"))
    succeed(*arguments)
    assert (tmp_path / "all.h").exists()


def test_a_folder_in_the_way_stops_the_run_before_any_change(tmp_path):
    succeed(*request(tmp_path, unary("Foo")))
    (tmp_path / "out/es_Zed.cpp").mkdir()
    before = contents(tmp_path / "out")
    outcome = gen_esb(*request(tmp_path, unary("Zed")))
    assert (outcome.status, contents(tmp_path / "out")) == (1, before)
    assert "es_Zed.cpp" in outcome.err


def test_where_case_is_ignored_the_operator_log_wins_and_a_renamed_one_survives(tmp_path):
    out = tmp_path / "out"
    (out / ".GEN_ESB").mkdir(parents=True)  # What such a disk shows.
    succeed(*request(tmp_path, unary("Log", "Foo")))
    assert [path.name for path in out.glob("es_[Ll]og.h")] == ["es_Log.h"]
    assert "0 removed" in succeed(*request(tmp_path, unary("Log", "FOO"))).out


def test_a_file_stays_while_another_module_needs_it(tmp_path):
    succeed(*request(tmp_path, unary("Shared", "A"), "a"))
    assert not succeed(*request(tmp_path, unary("Shared", "B"), "b")).err
    succeed(*request(tmp_path, unary("A"), "a"))
    assert (tmp_path / "out/es_Shared.h").exists()
    succeed(*request(tmp_path, unary("B"), "b"))
    assert not (tmp_path / "out/es_Shared.h").exists()


def test_modules_that_disagree_about_a_file_are_told(tmp_path):
    succeed(*request(tmp_path, unary("Shared"), "a"))
    assert "module a wrote es_Shared" in succeed(*request(tmp_path, reg_op("Shared"), "b")).err


def test_with_strict_such_a_run_fails_and_changes_nothing(tmp_path):
    succeed(*request(tmp_path, unary("Shared"), "a"))
    before = contents(tmp_path / "out")
    result = gen_esb(*request(tmp_path, reg_op("Shared"), "b"), "--strict")
    assert (result.status, "error: module a wrote es_Shared" in result.err) == (1, True)
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("module", "flags", "versioned"), [("mine", [], True), ("math", [], False), ("math", ["--versioned_symbols"], True)]
)
def test_only_a_library_that_cann_may_replace_is_called_by_plain_names(tmp_path, module, flags, versioned):
    succeed(*request(tmp_path, unary("Foo"), module), *flags)
    assert ("ESGEN_CANN_LINK_NAME" in (tmp_path / "out/es_Foo_c.h").read_text()) == versioned


def test_modules_can_be_generated_into_one_folder_at_once(tmp_path):
    def requests(output):
        texts = {module: unary("Shared", *(f"{module}{index}" for index in range(50))) for module in "abcd"}
        return [[*request(tmp_path, text, module, output), "--shards=2"] for module, text in texts.items()]

    assert faults.run_together(requests("out")) == [0] * 4
    for arguments in requests("in_turn"):
        succeed(*arguments)
    assert contents(tmp_path / "out") == contents(tmp_path / "in_turn")


def test_a_full_disk_changes_nothing(tmp_path):
    succeed(*request(tmp_path, unary("Foo", "Old")))
    before = contents(tmp_path / "out")
    arguments = request(tmp_path, reg_op("Foo") + f"/** {'long ' * 2000}*/\n" + unary("Zed"))
    assert faults.run_with_file_limit(4096, arguments) == 1
    assert contents(tmp_path / "out") == before


def test_the_run_after_a_killed_one_puts_everything_right(tmp_path):
    succeed(*request(tmp_path, unary("Foo", "Old"), output="old"))
    succeed(*request(tmp_path, reg_op("Foo") + unary("New"), output="new"))
    succeed(*request(tmp_path, unary("Third"), output="third"))
    old, new, out = generated(tmp_path / "old"), generated(tmp_path / "new"), tmp_path / "out"
    for step in count():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(tmp_path / "old", out)
        status = faults.run_killed_at(step, request(tmp_path, reg_op("Foo") + unary("New")))
        left = generated(out)
        assert left.keys() >= old.keys() & new.keys()
        assert all(data in (old.get(name), new.get(name)) for name, data in left.items())
        succeed(*request(tmp_path, unary("Third")))
        assert contents(out) == contents(tmp_path / "third")
        if status != faults.KILLED:
            break
    assert (status, step > 20) == (0, True)


def test_a_new_folder_appears_whole_or_not_at_all(tmp_path):
    succeed(*request(tmp_path, unary("Foo"), output="whole"))
    arguments, out = request(tmp_path, unary("Foo")), tmp_path / "out"
    for step in count():
        shutil.rmtree(out, ignore_errors=True)
        status = faults.run_killed_at(step, arguments)
        assert not out.exists() or contents(out) == contents(tmp_path / "whole")
        succeed(*arguments)
        assert (contents(out), list(tmp_path.glob(".*"))) == (contents(tmp_path / "whole"), [])
        if status != faults.KILLED:
            break
    assert (status, step > 10) == (0, True)


@pytest.mark.parametrize(("name", "text"), [("python/__init__.py", ""), ("es_Foo.cpp", "// mine"), ("es_log.h", "//")])
def test_a_file_of_the_users_stops_the_run_before_any_change(tmp_path, name, text):
    (tmp_path / "out/python").mkdir(parents=True)
    (tmp_path / "out" / name).write_text(text)
    outcome = gen_esb(*request(tmp_path, unary("Foo")), "--python_package")
    assert (outcome.status, generated(tmp_path / "out")) == (1, {name: text.encode()})
    assert f"{name}: error: exists, and was not generated" in outcome.err


def test_a_file_that_the_user_wrote_in_the_place_of_a_generated_one_stays(tmp_path):
    (tmp_path / "out/python").mkdir(parents=True)
    (tmp_path / "out/python/py.typed").touch()
    succeed(*request(tmp_path, unary("Foo")), "--python_package")
    (tmp_path / "out/python/__init__.py").write_text("mine = 1")
    assert gen_esb(*request(tmp_path, unary("Foo")), "--python_package").status == 1
    succeed(*request(tmp_path, unary("Foo")))
    assert contents(tmp_path / "out/python") == {"__init__.py": b"mine = 1", "py.typed": b""}


@pytest.mark.parametrize("opening", ["", "// Generated by gen_esb. Do not edit.\n"])
def test_a_prototype_in_the_output_folder_is_not_replaced(tmp_path, opening):
    prototype = write_protos(tmp_path, opening + unary("Foo"), "es_Foo.h")
    before = prototype.read_bytes()
    assert gen_esb(f"--protos={prototype}", f"--output_dir={tmp_path}").status == 1
    assert gen_esb(f"--protos={prototype}", f"--output_dir={tmp_path}/out", f"--cmake_manifest={prototype}").status == 1
    assert prototype.read_bytes() == before


def test_a_folder_that_canns_gen_esb_filled_is_taken_over(tmp_path):
    (tmp_path / "out").mkdir()
    for name in "es_Foo.h", "es_log.h":
        (tmp_path / "out" / name).write_text("/* A licence. */\n" * 50 + "/* This file is GENERATED by bin/gen_esb */")
    succeed(*request(tmp_path, unary("Foo")))
    succeed(*request(tmp_path, unary("Foo"), output="fresh"))
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")


def test_a_support_file_without_a_notice_is_known_by_the_record(tmp_path):
    arguments = [f"--protos={write_protos(tmp_path, unary('Foo'))}", f"--output_dir={tmp_path / 'out'}"]
    succeed(*arguments)
    before = contents(tmp_path / "out")
    for name in "_esgen_plugin.py", "esgen_base.h":
        (tmp_path / "out" / name).write_text("as another version of ESGen wrote it")
    succeed(*arguments)
    assert contents(tmp_path / "out") == before
