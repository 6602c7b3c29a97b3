"""Runs op-plugin's own generator, which PyPI's torch-npu wheel ships."""

import os
import subprocess
import sys

from support import torch_npu


def generate_cpp(yaml, folder, version="2.7.1"):
    """Returns the generated functions. The headers that declare them are left in the folder."""
    folder.mkdir()
    (folder / "deprecated.yaml").write_text("deprecated: []\n")
    native = folder / "op_plugin_functions.yaml"
    environment = os.environ | {
        "PYTHONPATH": str(torch_npu.generator_dir()),
        "PYTORCH_VERSION": version,
        "ACLNN_EXTENSION_SWITCH": "TRUE",
        "ACLNN_EXTENSION_PATH": str(folder),
    }
    steps = {
        "gen_op_plugin_functions": [f"--version={version}", f"--source_yaml={yaml}"],
        "gen_op_backend": [f"--version={version}", f"--source_yaml={native}", "--deprecate_yaml=deprecated.yaml"],
        "struct.gen_struct_opapi": [f"--native_yaml={native}", f"--struct_yaml={yaml}"],
    }
    commands = [[f"torchnpugen.{module}", f"--output_dir={folder}/", *options] for module, options in steps.items()]
    # In one process, since the generator imports PyTorch.
    script = f"import runpy, sys\nfor sys.argv in {commands}: runpy.run_module(sys.argv[0], run_name='__main__')"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=folder, env=environment)
    return (folder / "StructKernelNpuOpApiEverything.cpp").read_text()
