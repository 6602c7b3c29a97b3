"""Threads, memory and `fork`. Each case runs in a process of its own."""

import subprocess
import sys

PRELUDE = """
import os, resource, signal, sys
import numpy as np
from esgen import GraphBuilder, Session, ops

builder = GraphBuilder("g")
x = builder.create_input(0, shape=[-1, 1])
wide = ops.Relu(x + np.ones(2**19, "f4"))
session = Session(device="cpu")
session.add_graph(1, builder.build_and_reset([ops.ReduceMax(wide * wide, [1])]))

def run(rows):
    assert session.run(1, [np.ones((rows, 1), "f4")])[0].tolist() == [4] * rows
"""


def python(script):
    subprocess.run([sys.executable, "-W", "ignore", "-c", PRELUDE + script], check=True, timeout=120)


def test_a_forked_child_runs_closes_and_exits():
    python("""
run(1)
for work in (lambda: None, session.close, lambda: [run(rows) for rows in range(1, 19)]):
    if not (child := os.fork()):
        signal.alarm(20)
        work()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
run(1)
""")


def test_threads_and_memory_stay_level_over_many_shapes():
    python("""
def usage(sizes):
    for rows in sizes:
        run(rows)
    return len(os.listdir("/proc/self/task")), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

threads, peak = usage(range(16, 12, -1))
later_threads, later_peak = usage(range(12, 0, -1))
assert later_threads <= threads and later_peak < 1.5 * peak, (threads, later_threads, peak, later_peak)
""")


def test_threads_keep_to_the_cores_that_the_process_may_use():
    python("""
os.sched_setaffinity(0, cores := {min(os.sched_getaffinity(0))})
earlier = set(os.listdir("/proc/self/task"))
run(1)
assert all(os.sched_getaffinity(int(task)) == cores for task in set(os.listdir("/proc/self/task")) - earlier)
""")
