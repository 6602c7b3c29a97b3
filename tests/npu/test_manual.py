import re

from support import ROOT


def test_the_examples_run(cann):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference/npu.md").read_text(), re.DOTALL)
    printed = cann.python("".join([*blocks, "print(path, copied.shape)"]))
    assert printed.endswith("Add_float_ND_4_0.json')]\ndouble.om (2, 3)\n")
