"""Builds a chain of Add nodes, and prints what that cost as JSON.

Usage: graphs.py esgen|ge.es OPERATOR_PACKAGE NODES
"""

import importlib
import json
import os
import sys
import time

api, ops = map(importlib.import_module, sys.argv[1:3])
builder, add = api.GraphBuilder("benchmark"), ops.Add
start = time.process_time()
y = builder.create_input(0, shape=[1, 8, 32, 32])
for _ in range(int(sys.argv[3])):
    y = add(y, y)
graph = builder.build_and_reset([y])
print(json.dumps({"build": time.process_time() - start}), flush=True)
os._exit(0)  # Destroying GE's graph takes longer than building it.
