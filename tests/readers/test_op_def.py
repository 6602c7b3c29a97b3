import pytest

from gen_esb.diagnostics import InputError
from support.prototypes import op_def, read_text, read_with_warnings, reg_op, write_tree


def test_a_class_reads_as_the_prototype_that_cann_would_build(tmp_path):
    body = """
    this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT, ge::DT_BF16}).Format({ge::FORMAT_ND});
    Input("plain");
    (*this).Input("bias").ParamType(OPTIONAL).DataType(kTypes).ValueDepend(REQUIRED);
    this->Input("rest").ParamType(ops::Option::DYNAMIC).DataType(Computed());
    this->Input("table").ParamType(VIRTUAL);
    this->Output("x");
    this->Output("mask").ParamType(OPTIONAL);
    this->Attr("axis").Int(1);
    this->Attr(kName).AttrType(OPTIONAL).Float(1.0f / 4);
    this->Attr("mode").AttrType(OPTIONAL).String();
    this->Attr("pads").AttrType(OPTIONAL).ListInt(std::vector<int64_t>{kPad, kPad});
    this->Attr("dtype").AttrType(OPTIONAL).Int(0);
    OpAICoreConfig config;
    config.Input("x").ParamType(OPTIONAL).DataType({ge::DT_INT8});
    if (Supported()) { this->AICore().AddConfig("ascend910b", config); }
    this->Attr("dtype").Int(ge::DT_INT8).Version(2);
    ApplyDefaults(*this);
    """
    prelude = """
    static const std::vector<ge::DataType> kTypes = {ge::DT_INT32};
    constexpr const char *kName = "scale";
    template <typename Op> void ApplyDefaults(Op &op) { op.AICPU().UserDefined(true); }
    /** Does much. */
    """
    text = prelude + op_def("Big", body, "static constexpr int kPad = 3;").replace("(Big)", "(Big, CompileInfo)")
    prototype = reg_op(
        "Big",
        "INPUT(x, TensorType({DT_FLOAT, DT_BF16}))",
        "INPUT(plain,)",
        "OPTIONAL_INPUT(bias, TensorType({DT_INT32}))",
        "DYNAMIC_INPUT(rest,)",
        "OUTPUT(x,)",
        "OUTPUT(mask,)",
        "REQUIRED_ATTR(axis, Int)",
        "ATTR(scale, Float, 0.25)",
        'ATTR(mode, String, "")',
        "ATTR(pads, ListInt, {3, 3})",
        "ATTR(dtype, Int, 2)",
    )
    operators = read_text(tmp_path, text, "big_def.cpp")
    assert operators == read_text(tmp_path, prototype)
    assert (operators["Big"].doc, operators["Big"].location.line) == ("Does much.", 6)


def test_loops_over_names_and_helpers_keep_their_order(tmp_path):
    body = """
    static const char *kNames[] = {"a", "b"};
    for (auto n : kNames) { this->Input(n); }
    Middle();
    for (const std::string &n : {"d", "e"}) { this->Input(n.c_str()).ParamType(OPTIONAL); }
    """
    text = op_def("A", body, 'void Middle() { this->Input("c"); }') + op_def("B", 'this->Input("z");')
    operators = read_text(tmp_path, text, "a_def.cpp")
    assert [port.name + port.kind.value[0] for port in operators["A"].inputs] == ["ar", "br", "cr", "do", "eo"]
    assert [port.name for port in operators["B"].inputs] == ["z"]


def test_a_constructor_outside_its_class(tmp_path):
    text = 'class A : public ops::OpDef { A(const char *); };\nA::A(const char *n) : ops::OpDef(n) { Input("x"); }'
    assert read_text(tmp_path, text + "OP_ADD(A);", "a.cpp")["A"].inputs[0].name == "x"


@pytest.mark.parametrize(
    ("body", "members", "reason"),
    [
        ('if (Flag()) { this->Input("x"); }', "", "takes a compiler"),
        ('if (Flag()) this->Input("x");', "", "takes a compiler"),
        ('if (Flag()) { return; } this->Input("x");', "", "a jump past declarations"),
        ('for (int i = 0; i < 2; ++i) { this->Input("x"); }', "", "takes a compiler"),
        ('for (auto n : {"a", "b"}) { this->Input(n); break; }', "", "each statement of this loop"),
        ("for (auto n : names) { this->Input(n); }", "", "the loop's range"),
        ('auto add = [this](const char *n) { this->Input(n); }; add("x");', "", "takes a compiler"),
        ('auto &x = this->Input("x"); x.ParamType(OPTIONAL);', "", "takes a compiler"),
        ("if (Flag()) { Add(); }", 'void Add() { Input("x"); }', "takes a compiler"),
        ("Add(*this);", 'static void Add(OpDef &op) { op.Input("x"); }', "takes a compiler"),
        ("Elsewhere(*this);", "", "its body was not found"),
        ("this->AddPorts();", "void AddPorts();", "AddPorts may declare members"),
        ("COMMON_INPUTS(x);", "", "the macro COMMON_INPUTS"),
        ('OpAICoreConfig config; config.Input("x");', "", "only on a chip's configuration"),
        ('this->Input("x").ParamType(Kind());', "", "ParamType must be given"),
        ('this->Input("a-b");', "", "'a-b' is not a name"),
        ('this->Attr("k").AttrType(OPTIONAL).Int(Default());', "", "calling Default takes a compiler"),
        ('this->Attr("k").AttrType(OPTIONAL);', "", "is given no type"),
    ],
)
def test_what_takes_a_compiler_is_refused_by_place_and_reason(tmp_path, body, members, reason):
    catalog, _ = read_with_warnings(write_tree(tmp_path, {"a_def.cpp": op_def("A", body, members)}))
    (skipped,) = catalog.skipped
    assert (catalog.operators, skipped.location.line) == ({}, 6 if "Input" in members else 4)
    assert reason in skipped.reason
    with pytest.raises(InputError, match=reason):
        read_with_warnings(tmp_path, strict=True)
    catalog, warnings = read_with_warnings(write_tree(tmp_path, {"a_proto.h": reg_op("A")}), strict=True)
    assert (list(catalog.operators), warnings) == (["A"], [])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (op_def("A", "").replace("OpDef", "Base"), "derives from Base"),
        ("using A = B; OP_ADD(A);", "cannot find a constructor"),
        (op_def("A", 'Input("x").AS_OPTIONAL();'), "the macro AS_OPTIONAL is not defined"),
        ('#include "ports.h"\n' + op_def("A", "PORTS;"), "ports.h (included at"),
    ],
)
def test_classes_that_hide_their_members(tmp_path, text, reason):
    assert reason in read_with_warnings(write_tree(tmp_path, {"a_def.cpp": text}))[0].skipped[0].reason


def test_a_missing_semicolon(tmp_path):
    with pytest.raises(InputError, match="4:16: error: expected another call or a semicolon"):
        read_text(tmp_path, op_def("A", 'this->Input("x")\nthis->Input("y");'), "a_def.cpp")
