"""Where nodes run, by kernel tables in the forms that CANN installs."""

import json

import pytest

from esgen import declare_operator
from esgen.checking import Verdict, report_on
from esgen.commands import main
from gen_esb.readers import read_operators
from support.calls import Calls, flattened
from support.prototypes import op_def, write_tree

AI_CORE = "op_impl/ai_core/tbe/config/{0}/aic-{0}-ops-info.json"


def core(*inputs, y=None, open_sizes=True, **flags):
    ports = {f"input{n}": {"name": name, "dtype": types} for n, (name, types) in enumerate(inputs)}
    flags = {name: {"flag": str(flag).lower()} for name, flag in {"dynamicShapeSupport": open_sizes, **flags}.items()}
    return {**ports, "output0": {"name": "y", "dtype": y or inputs[0][1]}, **flags}


@pytest.fixture
def opp(tmp_path, monkeypatch):
    for variable in ("ASCEND_OPP_PATH", "ASCEND_CUSTOM_OPP_PATH"):
        monkeypatch.delenv(variable, raising=False)
    on_910b = {
        "Relu": core(("x", "float16,float,int32")),
        "Sqrt": core(("other_name", "float16")),
        "Add": core(("x1", ""), ("x2", ""), dynamicFormat=True),
        "Cos": core(("x", "float16")) | {"op": {"pattern": "dynamic"}},
        "GatherV2": core(("x", "float16,float32"), ("indices", "int32,int64")),
        "Tanh": core(("x", "float16"), open_sizes=False),
        "TopKV2": core(("x", "float16"), ("k", "int32")),
        "Cast": core(("x", "float16,float"), y="float,float16"),
        "TransposeD": core(("x", "float16")),
    }
    on_cpu = {
        "Relu": {"input0": {"name": "x", "type": "DT_DOUBLE"}},
        "Neg": {"input0": {"name": "x", "type": "DT_FLOAT"}},
    }
    files = {
        "built-in/" + AI_CORE.format("ascend910b"): on_910b,
        "built-in/" + AI_CORE.format("ascend910"): {},
        "built-in/op_impl/aicpu/tf_kernel/config/tf_kernel.json": on_cpu,
        "vendors/ours/" + AI_CORE.format("ascend910b"): {"Abs": core(("x", "float"))},
        "vendors/unlisted/" + AI_CORE.format("ascend910b"): {"Exp": core(("x", "float"))},
    }
    texts = {name: json.dumps(table) for name, table in files.items()} | {"vendors/config.ini": "load_priority=ours\n"}
    return write_tree(tmp_path / "opp", texts)


def graph_of(op_type, *operands):
    calls = Calls()
    return calls.builder.build_and_reset(flattened(calls(op_type, *operands)))


def placement(graph, op_type, soc="910B3", **options):
    return next(found for found in report_on(graph, soc, **options).placements if found.node.type == op_type)


@pytest.mark.parametrize(
    ("call", "verdict", "reason"),
    [
        (("Relu", "f32[2]"), Verdict.AI_CORE, ""),
        (("Abs", "f32[2]"), Verdict.AI_CORE, ""),
        (("Sqrt", "f32[2]"), Verdict.CAST, "other_name as DT_FLOAT16, not DT_FLOAT"),
        (("GatherV2", "f32[4]", "i32[2]", "i32[]=0"), Verdict.CAST, "indices as DT_INT64, not DT_INT32"),
        (("Relu", "f64[2]"), Verdict.AI_CPU, "no AI Core kernel takes (DT_DOUBLE)"),
        (("Neg", "f32[2]"), Verdict.AI_CPU, "ascend910b lists no AI Core kernel"),
        (("Add", "f32[2]", "f32[2]"), Verdict.COMPILE_TIME, "chooses its types"),
        (("Cos", "f32[2]"), Verdict.COMPILE_TIME, "chooses its types"),
        (("Add", "f32[2]", "?"), Verdict.COMPILE_TIME, "chooses its types"),
        (("Tanh", "f16[-1]"), Verdict.COMPILE_TIME, "open sizes"),
        (("Transpose", "f16[2, 3]", "i32[2]=1,0"), Verdict.COMPILE_TIME, "TransposeD"),
        (("Exp", "f32[2]=1,2"), Verdict.COMPILE_TIME, "constant"),
        (("Relu", "i8[2]"), Verdict.NO_KERNEL, "no AI CPU kernel takes (DT_INT8)"),
        (("Exp", "f32[2]"), Verdict.NO_KERNEL, "only if a pass replaces it"),
        (("Relu", "i8[2]"), Verdict.NO_KERNEL, "the AI Core takes x as DT_FLOAT16, DT_FLOAT, DT_INT32"),
        (("TopK", "f16[4]", "i32[]=2"), Verdict.NO_KERNEL, "the AI Core has a kernel for TopKV2"),
        (("TopKV2", "f16[4]", "i64[]=2"), Verdict.COMPILE_TIME, "once a constant or a size has another type"),
        (("Relu", "f64[]"), Verdict.COMPILE_TIME, "a few sizes or scalars"),
        (("Reshape", "f32[2]", "i32[1]=2"), Verdict.GE, ""),
    ],
)
def test_verdicts(opp, call, verdict, reason):
    graph = graph_of(*call)
    found = placement(graph, call[0], opp_path=opp)
    assert found.verdict is verdict
    assert reason in found.reason
    warns = verdict in (Verdict.CAST, Verdict.AI_CPU, Verdict.NO_KERNEL)
    assert graph.check("910B3", opp_path=opp) == ([(found.node, "warning", found.reason)] if warns else [])


@pytest.mark.parametrize(
    ("soc", "family"),
    [("Ascend910B4-1", "ascend910b"), ("910b2c", "ascend910b"), ("910B", "ascend910"), ("910ProA", "ascend910")],
)
def test_names_of_chips(opp, soc, family):
    assert report_on(graph_of("Relu", "f32[2]"), soc, opp_path=opp).family == family


def test_an_input_with_no_shape(opp):
    graph = graph_of("Relu", "?")
    assert "types are not known" in placement(graph, "Relu", opp_path=opp).reason
    assert graph.check() == []
    [problem] = graph.check("910B3", opp_path=opp)
    assert "atc takes an input with no shape for a scalar" in problem.message


def test_a_cast_to_the_same_type_needs_no_kernel(opp):
    calls = Calls()
    assert calls.builder.build_and_reset([calls("Cast", "f32[2]", dst_type=0)]).check("910B3", opp_path=opp) == []


def test_bfloat16_on_a_chip_without_it(opp):
    late = {"Add": core(("x1", ""), ("x2", ""), dynamicFormat=True)}
    write_tree(opp, {"built-in/" + AI_CORE.format("ascend910"): json.dumps(late)})
    graph = graph_of("Add", "bf16[2]", "bf16[2]")
    assert graph.check("910B3", opp_path=opp) == []
    [problem] = graph.check("910A", opp_path=opp)
    assert "no bfloat16" in problem.message


def test_split_tables_and_the_dvpp_table_of_another_chip(opp):
    folder = "built-in/op_impl/ai_core/tbe/config/ascend910_93/aic-ascend910_93-ops-info"
    tables = {
        f"{folder}-legacy.json": {"Neg": core(("x", "int8")), "Abs": core(("x", "int8"))},
        f"{folder}-nn.json": {"Neg": core(("x", "float16"))},
        "built-in/op_impl/dvpp/dvpp_kernel/config/dvpp_ops_info_ascend910b.json": {"Sign": core(("x", "DT_INT8"))},
    }
    write_tree(opp, {name: json.dumps(table) for name, table in tables.items()})
    verdicts = [placement(graph_of(op, "i8[2]"), op, "910_9391", opp_path=opp).verdict for op in ("Neg", "Abs", "Sign")]
    assert verdicts == [Verdict.NO_KERNEL, Verdict.AI_CORE, Verdict.OTHER_UNIT]


def test_a_compiled_node_is_where_its_file_says(opp):
    graph = graph_of("Relu", "f32[2]")
    graph.outputs[0].node.set_attr("_ge_attr_op_kernel_lib_name", "aicpu_tf_kernel")
    assert placement(graph, "Relu", opp_path=opp).verdict is Verdict.AI_CPU


def test_show_tells_the_types_on_a_chip_or_else_the_chips(opp, capsys):
    def show(*arguments):
        assert main(["show", *arguments, "--opp_path", str(opp)]) == 0
        return capsys.readouterr().out

    assert show("Relu", "--soc", "910B3").splitlines() == [
        *["Relu, by the kernel tables of ascend910b", "", "AI Core"],
        *["  x           y", "  DT_FLOAT16  DT_FLOAT16", "  DT_FLOAT    DT_FLOAT", "  DT_INT32    DT_INT32"],
        *["", "AI CPU", "  x  DT_DOUBLE"],
    ]
    assert "The AI Core has kernels for TopKV2" in show("TopK", "--soc", "910B3")
    assert "Those of the prototype" in show("Add", "--soc", "910B3")
    binary = {"inputs": [{"name": "x1", "dtype": "int8"}, None], "outputs": [{"name": "y", "dtype": "float32"}]}
    write_tree(
        opp, {"built-in/op_impl/ai_core/tbe/kernel/config/ascend910b/add.json": json.dumps({"binList": [binary]})}
    )
    assert "  x1       y\n  DT_INT8  DT_FLOAT\n" in show("Add", "--soc", "910B3")
    assert "needs no kernel" in show("Reshape", "--soc", "910B3")
    assert "AI Core kernels  ascend910b\n" in show("Relu")
    shown = json.loads(show("Relu", "--json"))
    assert (shown["has_rule"], shown["runs_on_cpu"]) == (True, True)
    assert shown["chips"] == {"AI Core": ["ascend910b"], "AI CPU": ["every chip"]}


def test_a_toolkit_names_its_own_chips(opp, monkeypatch):
    write_tree(opp.parent, {"x86_64-linux/data/platform_config/Ascend912X.ini": "Short_SoC_version=Ascend910B\r\n"})
    monkeypatch.setenv("ASCEND_OPP_PATH", str(opp))
    assert report_on(graph_of("Relu", "f32[2]"), "912X").family == "ascend910b"
    with pytest.raises(ValueError, match="knows no chip 912Y; did you mean Ascend912X"):
        graph_of("Relu", "f32[2]").check("912Y")


def test_missing_or_damaged_tables(opp):
    graph = graph_of("Relu", "f32[2]")
    with pytest.raises(ValueError, match="no kernel tables for 910B3"):
        graph.check("910B3")
    with pytest.raises(ValueError, match="no AI Core kernel table for 310P3; it has those of ascend910, ascend910b"):
        graph.check("310P3", opp_path=opp)
    with pytest.raises(ValueError, match="not an opp folder"):
        graph.check("910B3", opp_path=opp / "vendors")
    for text in ("[]", '{"Relu": 1}', "{"):
        write_tree(opp, {"built-in/" + AI_CORE.format("ascend910b"): text})
        with pytest.raises(ValueError, match=r"aic-ascend910b-ops-info\.json"):
            graph.check("910B3", opp_path=opp)


def test_an_ascend_c_class_is_its_own_table(opp, tmp_path):
    body = """
        Input("x").DataType({ge::DT_FLOAT16, ge::DT_INT8});
        Output("y").DataType({ge::DT_FLOAT16, ge::DT_INT8});
        AICore().AddConfig("ascend910b");
        // AICore().AddConfig("ascend910");
        OpAICoreConfig small;
        small.Input("x").DataType({ge::DT_FLOAT16});
        small.Output("y").DataType({ge::DT_FLOAT16});
        AICore().AddConfig("ascend310p", small).AddConfig("ascend310b", Elsewhere());
    """
    protos = [write_tree(tmp_path / "custom", {"warp.cpp": op_def("PlacedWarp", body)})]
    declare_operator(read_operators(protos).operators["PlacedWarp"])
    graph = graph_of("PlacedWarp", "i8[2]")
    verdicts = {soc: placement(graph, "PlacedWarp", soc, protos=protos).verdict for soc in ("910B3", "310P3", "310B1")}
    assert verdicts == {"910B3": Verdict.AI_CORE, "310P3": Verdict.NO_KERNEL, "310B1": Verdict.COMPILE_TIME}
    assert placement(graph, "PlacedWarp", "910A", protos=protos, opp_path=opp).verdict is Verdict.NO_KERNEL


def test_the_command_sums_up_and_gives_each_node_as_json(opp, tmp_path, capsys):
    calls = Calls()
    calls.builder.build_and_reset([calls("Neg", calls("Neg", calls("Relu", "f32[2]")))]).save_to_air(
        tmp_path / "net.air"
    )
    command = ["check", str(tmp_path / "net.air"), "--soc", "910B3", "--opp_path", str(opp)]
    assert main(command) == 0
    warning, *summary = capsys.readouterr().out.splitlines()
    assert warning.endswith("unless a pass replaces it (and 1 more node)")
    assert summary == [
        "By the kernel tables of ascend910b:",
        "  AI Core: Relu",
        "  AI CPU: Neg x2",
        "  handled by GE: Data, NetOutput",
        "0 errors, 2 warnings; 5 nodes checked, 0 not checked",
    ]
    assert main([*command, "--json"]) == 0
    placements = json.loads(capsys.readouterr().out)["placements"]
    assert [each["placement"] for each in placements if each["type"] == "Neg"] == ["AI CPU", "AI CPU"]


def test_the_tables_of_cann_8_1(cann81_headers):
    opp = cann81_headers.parents[2]
    assert placement(graph_of("Relu", "bf16[2]"), "Relu", opp_path=opp).verdict is Verdict.AI_CORE
    assert placement(graph_of("Relu", "bf16[2]"), "Relu", "310P3", opp_path=opp).verdict is Verdict.CAST
    assert placement(graph_of("Sqrt", "f64[2]"), "Sqrt", opp_path=opp).verdict is Verdict.AI_CPU
