"""Run with `pytest`. ESGen's plugin lets rms_norm.py import `ge` where CANN is not installed."""

import numpy as np
import pytest
from rms_norm import RmsNormFromPieces, RmsNormWithAdd

from esgen import DataType, GraphBuilder, passes
from esgen.ops import Cast, Pow, ReduceMean, Rsqrt, Tanh
from esgen.testing import assert_same_results

HALF = DataType.DT_FLOAT16
GAMMA = np.linspace(0.5, 1.5, 64, dtype=np.float16)


def norm(x, epsilon=1e-5, axis=-1):
    """As transformers writes it."""
    wide = Cast(x, dst_type=DataType.DT_FLOAT)
    normed = wide * Rsqrt(ReduceMean(Pow(wide, 2.0), [axis], keep_dims=True) + epsilon)
    return Cast(normed, dst_type=HALF) * GAMMA


@pytest.fixture
def x():
    return GraphBuilder("model").create_input(0, shape=[-1, -1, 64], data_type=HALF)


def graph_of(*outputs):
    return outputs[0].get_owner_builder().build_and_reset(outputs)


def test_it_fuses_each_norm_and_each_residual_add(x):
    for _ in range(2):
        x = x + Tanh(norm(x))
    assert_same_results(graph_of(norm(x)), RmsNormFromPieces, RmsNormWithAdd, expect=3 + 2)


def test_epsilon_may_be_an_input(x):
    epsilon = x.get_owner_builder().create_input(1, shape=[], data_type=DataType.DT_FLOAT)
    assert_same_results(graph_of(norm(x, epsilon)), RmsNormFromPieces, expect=1)


def test_it_leaves_a_norm_over_another_axis(x):
    report = passes.run(graph_of(norm(x, axis=1)), RmsNormFromPieces)
    assert not report.replaced
    assert report.skipped[0].reason == "meet_requirements"
