import os
import subprocess
import sysconfig
from pathlib import Path

from esgen import Graph
from support.tools import FakeToolkit

EXAMPLE = Path(__file__).parents[2] / "examples" / "toolchain"


def test_the_example_goes_from_the_header_through_every_tool(tmp_path):
    toolkit = FakeToolkit(tmp_path / "cann")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"ASCEND_HOME_PATH": str(toolkit.root), "PATH": path}
    output = tmp_path / "out put"
    subprocess.run(["sh", EXAMPLE / "run.sh", output, "910B3"], check=True, env=environment)

    models = {path.stem for path in (output / "models").glob("*.om")}
    graphs = {path.stem: Graph.load(path) for path in (output / "graphs").iterdir()}
    assert len(models) == 15
    assert models >= {"gated_bfloat16_256x4096", "gated_any_batch", *graphs}
    assert sorted(len(graph.inputs) for graph in graphs.values()) == [2, 3]
    assert "exec: aclnnGatedProjection, x, weight, bias" in (output / "op_plugin_functions.yaml").read_text()
