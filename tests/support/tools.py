"""Prototypes and a stand-in toolkit for the tests of esgen singleop, dumpargs and torch."""

import functools
import json
import sys
from pathlib import Path

from gen_esb.readers import read_operators
from support.shape_rules import RULES

PROTOS = Path(__file__).parents[1] / "optools" / "protos.h"

_SOCS = {
    "Ascend310B1": ("Ascend310B", 1, 1),
    "Ascend310B4": ("Ascend310B", 1, 1),
    "Ascend310P1": ("Ascend310P", 10, 8),
    "Ascend310P3": ("Ascend310P", 8, 7),
    "Ascend910B": ("Ascend910", 30, 0),
    "Ascend910B1": ("Ascend910B", 24, 48),
    "Ascend910B3": ("Ascend910B", 20, 40),
    "Ascend910B4-1": ("Ascend910B", 20, 40),
    "Ascend910_9392": ("Ascend910_93", 24, 48),
}


@functools.cache
def operators():
    return read_operators([PROTOS]).operators


class FakeToolkit:
    """CANN's layout, with fake_atc.py as its atc."""

    def __init__(self, root):
        self.root = root
        host = root / "x86_64-linux"
        (host / "data" / "platform_config").mkdir(parents=True)
        for name, (family, ai_cores, vector_cores) in _SOCS.items():
            (host / "data" / "platform_config" / f"{name}.ini").write_text(
                f"# Platform\n[version]\nSoC_version={name}\nShort_SoC_version={family}\n\n"
                f"[SoCInfo]\nai_core_cnt={ai_cores}\nmix_vector_core_cnt=99\nvector_core_cnt={vector_cores}\n"
            )
        (host / "bin").mkdir()
        (root / "bin").symlink_to("x86_64-linux/bin")
        self.atc = root / "bin" / "atc"
        self.atc.write_text(f"#!{sys.executable} -S\n{Path(__file__).with_name('fake_atc.py').read_text()}")
        self.atc.chmod(0o755)

    def notes(self, file):
        path = self.root / file
        return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def write_torch_spec(folder):
    """Ordinary operators, ones that change their inputs, and `npu_rule<n>` for each shape rule."""
    entries = [
        {"op": "Scale", "versions": ["v2.1", "newest"], "outputs": {"y": "x"}},
        {"op": "Join", "versions": ["2.6", "2.8"], "outputs": {"y": {"dtype": "x", "shape": "[N] + x[0]"}}},
        {"op": "Accumulate", "outputs": {"count": {"dtype": "int64", "shape": []}}},
        {"op": "Clear"},
    ]
    for index, rule in enumerate(RULES):
        entries.append({"op": "Shaper", "name": f"npu_rule{index}", "outputs": {"y": {"dtype": "half", "shape": rule}}})
    (folder / "custom.json").write_text(json.dumps({"ops": entries}))
    return folder / "custom.json"
