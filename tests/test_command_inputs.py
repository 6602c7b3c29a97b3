"""No command replaces a file that it reads."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from esgen import GraphBuilder
from esgen.commands import main
from esgen.onnx import to_onnx

PASSES = "passes net.air mine other/first.py --verify --inputs in.npz --protos protos"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    builder = GraphBuilder()
    graph = builder.build_and_reset([builder.create_input(0, shape=[64]) @ np.ones((64, 64), np.float32)])
    graph.save_to_air("net.air")
    onnx.save(to_onnx(graph), "net.onnx", save_as_external_data=True, location="net.data")
    texts = {
        "protos/op.h": '#include "../types.inc"\nREG_OP(Foo).INPUT(x, "T").OUTPUT(y, "T").OP_END_FACTORY_REG(Foo)\n',
        **dict.fromkeys(["types.inc", "in.npz", "protos/op.rules"], "\n"),
        **dict.fromkeys(["mine/a.py", "mine/package/helper.py", "other/first.py", "other/imported.py"], "\n"),
    }
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    Path("link").symlink_to("in.npz")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        *((PASSES, name) for name in ["net.air", "in.npz", "link", "protos/op.h", "protos/op.rules", "types.inc"]),
        *((PASSES, name) for name in ["mine/a.py", "mine/package/helper.py", "other/imported.py"]),
        ("convert net.onnx --to air", "net.data"),
        ("convert net.air --to cpp --protos protos", "protos/op.h"),
    ],
)
def test_an_input_is_refused_as_the_output(command, output, capsys):
    before = Path(output).read_bytes()
    assert main([*command.split(), "-o", output]) == 1
    assert "is an input, and cannot be the output too" in capsys.readouterr().err
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("output", ["protos/net.py", "net"])
def test_an_earlier_output_among_the_inputs_is_replaced(output):
    Path(output).write_text("old")
    assert main(["convert", "net.onnx", "--to", "python", "--protos", "protos", "-o", output]) == 0
    assert "def build" in Path(output).read_text()
