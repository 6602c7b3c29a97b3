"""A stand-in for atc --singleop. It compiles nothing: each model holds the JSON entry that it came from.

Like atc, it goes on after a failure and exits with the status of the last operator only. A word in an operator's
name picks a fault: `fail`, `silent` (success without a model), `hang` or `crash` (dies while writing). With `meet`,
it waits until a second atc has started.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

options = dict(argument.lstrip("-").partition("=")[::2] for argument in sys.argv[1:])
entries = [entry for entry in json.loads(Path(options["singleop"]).read_text()) if "op" in entry]
toolkit = Path(__file__).resolve().parents[2]


def note(file, value):
    with (toolkit / file).open("a") as stream:
        stream.write(json.dumps(value) + "\n")


note("calls", {"options": options, "names": [entry["name"] for entry in entries], "environment": dict(os.environ)})
print("ATC start working now, please wait for a moment.", flush=True)
Path("kernel_meta").mkdir()
status = 0
for entry in entries:
    name, status = entry["name"], 0
    model = Path(options["output"], f"{name}{'_linux_x86_64' * ('suffixed' in name)}.om")
    if "hang" in name:
        worker = subprocess.Popen(["sleep", "600"])
        note("hanging", [os.getpid(), worker.pid])
        worker.wait()
    elif "crash" in name:
        model.write_text("{")
        os.kill(os.getpid(), signal.SIGKILL)
    elif "fail" in name:
        print(f"EZ3002: Optype [{entry['op']}] of {name} is unsupported.\n  Solution: none.", flush=True)
        status = 255
    elif "silent" not in name:
        while "meet" in name and len((toolkit / "calls").read_text().splitlines()) < 2:
            time.sleep(0.01)
        model.write_text(json.dumps(entry))
print("ATC run failed" if status else "ATC run success")
sys.exit(status)
