"""No real dump was at hand: these records follow the source of CANN's writer."""

import json

import pytest

from esgen import DataType, Format, Graph, singleop
from esgen.commands import main
from esgen.optools import dumpargs
from gen_esb.diagnostics import InputError
from support.tools import PROTOS, operators


def tensor(name, dtype, shape, format="ND", **keys):
    common = {"index": 0, "param_type": "required", "value_depend": False, "is_view": False}
    layout = {"shape": shape, "format": format, "origin_shape": shape, "origin_format": format}
    return {"name": name, "dtype": dtype, **common, **layout, **keys}


def record(op_type, inputs, outputs, **attrs):
    attrs = [{"name": name, "index": 0, "dtype": "", "value": value} for name, value in attrs.items()]
    return {"op_type": op_type, "inputs": inputs, "outputs": outputs, "attrs": attrs, "bin_id": 7, "tune_mode": "all"}


NZ = tensor("x", "bfloat16", [1, 1, 16, 16], "FRACTAL_NZ", origin_shape=[9, 9], origin_format="ND")
X = tensor("x", "float", [2])
AXIS = tensor("axis", "int64", [1], origin_shape=[], value_depend=True, const_data=[-1, 0, 0, 0])
SCALE = record("Scale", [NZ, None, NZ | {"name": "g"}], [NZ | {"name": "y"}], alpha=0.10000000149011612, mode="$no: #")
JOIN = record("Join", [[X, X], AXIS], [tensor("y", "float", [4])], N=2)
SETTINGS = record("Settings", [X | {"const_data": "NULL"}], [X], b=True, t=27, s="1.10", fs=[1e-06], bs=[False])
CUT = record("Cut", [X], [[X, X]])


@pytest.fixture
def dump(tmp_path):
    def dump(*records, folder="17_debug"):
        (tmp_path / "dump" / folder).mkdir(parents=True)
        for index, content in enumerate(records):
            text = content if isinstance(content, str) else json.dumps(content, indent=2, sort_keys=True)
            (tmp_path / "dump" / folder / f"op_{index}.json").write_text(text)
        return tmp_path / "dump"

    return dump


def test_the_table(dump, capsys):
    assert main(["dumpargs", str(dump(SCALE, JOIN))]) == 0
    nz = "bfloat16[1, 1, 16, 16] FRACTAL_NZ from [9, 9] ND"
    lines = [[cell.strip() for cell in line.split("  ") if cell] for line in capsys.readouterr().out.splitlines()]
    assert lines == [
        ["Operator", "Inputs", "Outputs", "Attributes"],
        ["Scale", f"x: {nz}", f"y: {nz}", "alpha=0.1"],
        ["-", 'mode="$no: #"'],
        [f"g: {nz}"],
        ["Join", "x0: float[2] ND", "y: float[4] ND", "N=2"],
        ["x1: float[2] ND"],
        ["axis: int64[1] ND from [] ND = [-1, 0, 0, 0]"],
    ]


def test_each_process_is_read_from_its_full_folder_and_repeats_collapse(dump):
    dump(CUT, folder="17_opcompile")
    dump(SCALE, JOIN)
    folder = dump(SCALE, SETTINGS, folder="18_debug")
    assert sorted(record.op_type for record in dumpargs.read_dump(folder)) == ["Join", "Scale", "Settings"]
    assert [record.op_type for record in dumpargs.read_dump(folder / "17_opcompile")] == ["Cut"]


def test_an_empty_dump_says_why(dump):
    with pytest.raises(InputError, match="written by aclopStopDumpArgs, for aclnn calls only"):
        dumpargs.read_dump(dump())


@pytest.mark.parametrize("name", ["spec.yaml", "spec.json"])
def test_records_become_a_spec(dump, tmp_path, name):
    folder = dump(SCALE, JOIN, SETTINGS, CUT)
    assert main(["dumpargs", str(folder), f"--protos={PROTOS}", f"--spec={tmp_path / name}"]) == 0
    cases = scale, join, settings, cut = singleop.read_spec(tmp_path / name, operators())
    assert cases == [dumpargs.to_case(record, operators()) for record in dumpargs.read_dump(folder)]
    assert scale.attrs == {"mode": "$no: #"}
    assert (scale.inputs["bias"], scale.inputs["gain"][0].origin_shape) == ((), (9, 9))
    assert (len(join.inputs["x"]), join.inputs["axis"][0].shape, join.inputs["axis"][0].value) == (2, (), (-1,))
    assert settings.attrs == {"b": True, "s": "1.10", "t": "DT_BF16", "bs": (False,), "fs": (pytest.approx(1e-6),)}
    assert len(cut.outputs["y"]) == 2


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('{"op_type": "Cut", "inp', "not valid JSON"),
        ({"inputs": []}, "the key 'op_type' is missing"),
        (record("Nothing", [], []), "no prototype declares 'Nothing'"),
        (record("Copy", [X, X], [X]), "the record has 2 inputs, but Copy's prototype has 1"),
        (record("Copy", [X], [X], extra=1), "no attribute 'extra'"),
        (record("Copy", [X | {"sub_format": 2}], [X]), "sub_format"),
        (record("Copy", [X | {"format": "NCL"}], [X]), "does not take the format NCL"),
        (record("Scale", [X], [X], alpha=None), "attrs.alpha: expected a finite number"),
    ],
)
def test_a_bad_record_is_reported_and_the_rest_are_written(dump, tmp_path, capsys, bad, message):
    assert main(["dumpargs", str(dump(bad, CUT)), f"--protos={PROTOS}", f"--spec={tmp_path}/spec.yaml"]) == 1
    error = capsys.readouterr().err
    assert "op_0.json" in error
    assert message in error
    assert [case.operator.name for case in singleop.read_spec(tmp_path / "spec.yaml", operators())] == ["Cut"]


def test_choosing_operators(dump, capsys):
    folder = str(dump(SCALE, JOIN))
    assert main(["dumpargs", folder, "--op=Join"]) == 0
    assert "Scale" not in capsys.readouterr().out
    assert main(["dumpargs", folder, "--op=join"]) == 1
    assert "did you mean Join" in capsys.readouterr().err


def test_records_become_graphs(dump, tmp_path):
    folder = dump(SCALE, JOIN, SETTINGS, CUT)
    assert main(["dumpargs", str(folder), f"--protos={PROTOS}", f"--graphs={tmp_path}/graphs"]) == 0
    cut, join, scale, settings = map(Graph.load, sorted((tmp_path / "graphs").iterdir()))

    node = scale.outputs[0].node
    assert (node.type, node.attrs["mode"]) == ("Scale", "$no: #")
    assert [slot.source and slot.source.node.name for slot in node.inputs] == ["x", None, "gain"]
    for desc in scale.inputs[0].get_input_desc(0), node.get_input_desc(2), node.get_output_desc(0):
        assert (desc.data_type, desc.format, desc.shape) == (DataType.DT_BF16, Format.FORMAT_FRACTAL_NZ, [1, 1, 16, 16])
        assert (desc.origin_format, desc.origin_shape) == (Format.FORMAT_ND, [9, 9])

    assert [node.name for node in join.inputs] == ["x0", "x1"]
    axis = join.outputs[0].node.inputs[2].source.node.attrs["value"]
    assert (axis.data_type, axis.numpy().tolist()) == (DataType.DT_INT64, -1)
    assert settings.outputs[0].node.attrs["t"] is DataType.DT_BF16
    assert [(end.node.type, end.output) for end in cut.outputs] == [("Cut", 0), ("Cut", 1)]


def test_a_spec_that_exists_is_replaced_only_on_request(dump, tmp_path, capsys):
    command, spec = ["dumpargs", str(dump(JOIN)), "--protos", str(PROTOS), "--spec"], tmp_path / "spec.yaml"
    assert main([*command, str(spec)]) == main([*command, str(spec)]) == 0
    written = spec.read_text()
    spec.write_text("# by hand")
    assert (main([*command, str(spec)]), spec.read_text()) == (1, "# by hand")
    assert "--force replaces it" in capsys.readouterr().err
    assert (main([*command, str(spec), "--force"]), spec.read_text()) == (0, written)
    assert main([*command, str(tmp_path / "dump/17_debug/op_0.json"), "--force"]) == 1


def test_graphs_replace_only_graphs_of_their_own(dump, tmp_path):
    command = ["dumpargs", str(dump(JOIN)), "--protos", str(PROTOS), "--graphs", str(tmp_path / "graphs")]
    assert main(command) == main(command) == 0
    (path,) = (tmp_path / "graphs").iterdir()
    Graph("mine").save_to_air(path)
    assert (main(command), Graph.load(path).name) == (1, "mine")
