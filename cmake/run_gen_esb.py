"""Runs a build step of the gen_esb package in the folder given first, whether or not this Python has it installed.

This file keeps to syntax that any Python 3 reads, so that an old one gets the message below.
"""

import importlib.util
import runpy
import sys
import sysconfig
from pathlib import Path

OLDEST_PYTHON = (3, 10)

if sys.version_info < OLDEST_PYTHON:
    sys.exit("error: gen_esb needs Python 3.10 or later. Set ESGEN_PYTHON to one, in place of " + sys.executable)

sys.path.insert(0, str(Path(sys.argv.pop(1)).parent))
sys.path.append(sysconfig.get_path("purelib"))  # pip's isolated builds hide the environment that ESGen is in.
if importlib.util.find_spec("jinja2") is None:
    sys.exit(
        "error: gen_esb needs jinja2. Run `" + sys.executable + " -m pip install jinja2`, "
        "or set ESGEN_PYTHON to a Python that has it"
    )
runpy.run_module("gen_esb.cmake_steps", run_name="__main__")
