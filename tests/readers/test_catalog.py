import pytest

from gen_esb.diagnostics import InputError
from gen_esb.readers.opp import installed_sources
from support.prototypes import op_def, read_with_warnings, reg_op, write_tree


def pow_with(default, types="T"):
    return reg_op("Pow", f"INPUT(x, {types})", f"ATTR(k, Int, {default})")


def default_in(catalog):
    return catalog.operators["Pow"].attrs[0].default


def test_one_signature_in_two_headers_is_one_operator(tmp_path):
    catalog, warnings = read_with_warnings(write_tree(tmp_path, {"a.h": pow_with(1), "b.h": pow_with("0x1", "U")}))
    assert (catalog.operators["Pow"].inputs[0].dtype, warnings) == ("T", [])


def test_a_conflict_names_both_places_and_each_remedy_settles_it(tmp_path):
    write_tree(tmp_path, {"experimental/pow.h": pow_with(1), "math/pow.h": pow_with(2) + reg_op("Abs")})
    with pytest.raises(InputError) as caught:
        read_with_warnings(tmp_path)
    expected = ["changed from 1 to 2", "experimental/pow.h:1:1", "math/pow.h:1:1", "--ignore_protos", "--exclude_ops"]
    assert [part for part in expected if part not in str(caught.value)] == []

    catalog, (warning,) = read_with_warnings(tmp_path / "math", tmp_path)
    assert default_in(catalog) == 2
    assert warning.startswith(f"{tmp_path}/experimental/pow.h:1:1: this definition of Pow gives way to")
    for pattern in ("experimental", "experimental/", "./exp*/pow.h"):
        assert default_in(read_with_warnings(tmp_path, ignore=[pattern])[0]) == 2
    for selection in ({"exclude": ["Pow"]}, {"only": ["Abs"]}):
        catalog, _ = read_with_warnings(tmp_path, **selection)
        assert (list(catalog.operators), catalog.names) == (["Abs"], {"Abs", "Pow"})


@pytest.mark.parametrize(("guard", "settles"), [("OPS_PROTO_DEF_POW", True), ("POW_PROTO_H", False)])
def test_only_an_operator_guard_lets_the_first_copy_win(tmp_path, guard, settles):
    write_tree(tmp_path, {f"{k}.h": f"#ifndef {guard}\n#define {guard}\n{pow_with(k)}#endif\n" for k in (1, 2)})
    if settles:
        assert default_in(read_with_warnings(tmp_path)[0]) == 1
    else:
        with pytest.raises(InputError, match="conflicting"):
            read_with_warnings(tmp_path)


def test_a_faulty_copy_counts_unless_it_is_overridden(tmp_path):
    write_tree(tmp_path, {"a.h": pow_with(1), "b.h": pow_with("kMissing")})
    assert default_in(read_with_warnings(tmp_path / "a.h", tmp_path / "b.h")[0]) == 1
    for sources in ([tmp_path], [tmp_path / "b.h", tmp_path / "a.h"]):
        with pytest.raises(InputError, match="kMissing"):
            read_with_warnings(*sources)


def test_reg_op_beats_op_def_which_beats_its_aicpu_twin(tmp_path):
    def pow_def(default):
        return op_def("Pow", f'this->Input("x"); this->Attr("k").AttrType(OPTIONAL).Int({default});')

    write_tree(tmp_path, {"host/pow_aicpu_def.cpp": pow_def(3), "host/pow_def.cpp": pow_def(2), "z.h": pow_with(1)})
    assert default_in(read_with_warnings(tmp_path / "host")[0]) == 2
    catalog, warnings = read_with_warnings(tmp_path / "host", tmp_path / "z.h")
    assert default_in(catalog) == 1
    assert "pow_def.cpp:1:1: this OpDef of Pow gives way" in warnings[0]
    assert "the default of attribute k changed from 1 to 2" in warnings[0]


def test_what_a_folder_stands_for(tmp_path):
    read = ["a.h", "deep/er/b.HPP", "c.cc"]
    left_out = ["d.txt", ".git/e.h", "x/tests/f.h", "examples/g.cpp", "out/h.h"]
    files = {name: reg_op(f"Op{index}") for index, name in enumerate(read + left_out)}
    write_tree(tmp_path, {**files, "out/CMakeCache.txt": "", "empty.h": ""})
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    catalog, _ = read_with_warnings(tmp_path)
    assert list(catalog.operators) == ["Op0", "Op1", "Op2"]
    assert set(catalog.files) == {tmp_path / name for name in [*read, "empty.h", "", "x", "deep", "deep/er"]}
    assert list(read_with_warnings(tmp_path / "examples")[0].operators) == ["Op6"]


def test_a_folder_without_prototypes_draws_a_warning(tmp_path):
    write_tree(tmp_path, {"vendor/README": "", "built-in/pow.h": pow_with(1)})
    _, warnings = read_with_warnings(tmp_path / "vendor", tmp_path / "built-in")
    assert warnings == [f"{tmp_path}/vendor: no prototypes here"]


@pytest.mark.parametrize("name", ["missing.h", "missing.json", "x" * 300])
def test_an_unreadable_source(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: error: cannot read"):
        read_with_warnings(tmp_path / name)


@pytest.mark.parametrize(
    ("config", "folders"),
    [
        (
            "load_priority=zeta, alpha\r\n",
            "mine/op_proto/inc opp/vendors/zeta/op_proto/inc opp/vendors/alpha/op_graph/inc "
            "opp/built-in/op_graph/inc opp/built-in/op_proto/inc",
        ),
        ("unusable", "mine/op_proto/inc opp/op_proto/custom opp/built-in/op_graph/inc opp/built-in/op_proto/inc"),
        (None, "mine/op_proto/inc opp/op_proto/custom opp/op_proto/built-in/inc"),
    ],
    ids=["vendors", "no vendors", "old layout"],
)
def test_installed_sources_follow_the_engine(tmp_path, monkeypatch, config, folders):
    expected = [tmp_path / folder for folder in folders.split()]
    for folder in [*expected, tmp_path / "opp/vendors/unlisted/op_proto/inc", tmp_path / "opp/op_proto/custom"]:
        write_tree(folder, {"ops.h": ""})
    if config:
        write_tree(tmp_path, {"opp/vendors/config.ini": config})
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{tmp_path}/gone::{tmp_path}/mine:")
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path / "opp"))
    assert installed_sources() == expected
    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH")
    monkeypatch.delenv("ASCEND_OPP_PATH")
    assert installed_sources() == []


def test_a_class_that_differs_from_a_prototype_only_in_case(tmp_path):
    write_tree(
        tmp_path, {"fft.h": reg_op("FFT") + reg_op("BinCount") + reg_op("Bincount"), "fft.cpp": op_def("Fft", "")}
    )
    catalog, (warning,) = read_with_warnings(tmp_path)
    assert list(catalog.operators) == ["BinCount", "Bincount", "FFT", "Fft"]
    assert warning.startswith(f"{tmp_path}/fft.cpp:1:1: Fft differs only in case from FFT at {tmp_path}/fft.h:1:1")


@pytest.mark.parametrize(("version", "loaded"), [("7.7.0.1.238", True), ("5.1", True), ("8.0.2", False), ("7", False)])
def test_a_vendor_that_the_engine_would_not_load_is_left_out(tmp_path, monkeypatch, capsys, version, loaded):
    files = {
        "compiler/version.info": 'Version=7.7\nrequired_opp_abi_version="5.1, >=6.3, <=7.7"\n',
        "opp/vendors/config.ini": "load_priority=v",
        "opp/vendors/v/version.info": f"custom_opp_compiler_version={version}\r\n",
        "opp/vendors/v/op_proto/inc/pow.h": pow_with(2),
        "opp/built-in/op_proto/inc/pow.h": pow_with(1),
    }
    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH", raising=False)
    sources = installed_sources(write_tree(tmp_path, files) / "opp")
    assert default_in(read_with_warnings(*sources)[0]) == (2 if loaded else 1)
    assert ("vendors/v: warning: this package is left out" in capsys.readouterr().err) is not loaded


@pytest.mark.parametrize(
    "stated",
    [
        {"compiler/version.info": 'required_opp_abi_version=">=6.3, <=7.7"'},
        {"opp/vendors/v/version.info": "custom_opp_compiler_version=8.0"},
    ],
)
def test_a_vendor_is_kept_where_only_one_side_states_a_version(tmp_path, monkeypatch, stated):
    files = {
        "opp/vendors/config.ini": "load_priority=v",
        "opp/vendors/v/op_proto/inc/pow.h": pow_with(2),
        "opp/built-in/op_proto/inc/pow.h": pow_with(1),
        **stated,
    }
    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH", raising=False)
    assert default_in(read_with_warnings(*installed_sources(write_tree(tmp_path, files) / "opp"))[0]) == 2
