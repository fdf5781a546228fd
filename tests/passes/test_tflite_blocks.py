"""TensorFlow Lite orders a depthwise layer's weights unlike the others'. Its layers must make blocks all the same."""

from itertools import groupby

import halops
import numpy as np
import pytest
from models import assert_close
from tflite_models import SAME, VALID, LiteModel, by_litert

RELU = 1


def weights(m, kind, shape, channel_axis):
    if kind == "f16":
        return m.DEQUANTIZE(m.weights(*shape, dtype=np.float16), dtype=np.float32)
    if kind == "8-bit":
        scales = m.random.uniform(0.005, 0.02, shape[channel_axis])
        stored = m.weights(*shape, dtype=np.int8, quantization=(scales, 0, channel_axis))
        return m.DEQUANTIZE(stored, dtype=np.float32)
    return m.weights(*shape)


def conv(m, x, inputs, outputs, kind="f32", kernel=1, **options):
    arrays = weights(m, kind, (outputs, kernel, kernel, inputs), 0), m.weights(outputs)
    return m.CONV_2D(x, *arrays, options="Conv2D", strideH=1, strideW=1, **options)


def depthwise(m, x, outputs, kind="f32", window=(3, 5), multiplier=1):
    arrays = weights(m, kind, (1, *window, outputs), 3), m.weights(outputs)
    options = {"strideH": 1, "strideW": 1, "padding": SAME, "depthMultiplier": multiplier}
    return m.DEPTHWISE_CONV_2D(x, *arrays, options="DepthwiseConv2D", **options)


def expanded(m, x, kind):
    return depthwise(m, conv(m, x, 8, 16, kind, fusedActivationFunction=RELU), 16, kind, (3, 3))


def gated(m, x):
    means = m.MEAN(x, [1, 2], options="Reducer", keepDims=True)
    return m.MUL(x, m.LOGISTIC(conv(m, conv(m, means, 16, 4, fusedActivationFunction=RELU), 4, 16)), options="Mul")


def planned(command, m, *options):
    (command.folder / "m.tflite").write_bytes(m.finish())
    return [name for name, _ in groupby(command.operators("m.tflite", *options))]


def compare(m):
    [wanted] = by_litert(m.finish(), m.feeds)
    for type, bound in ("f32", 1e-5), ("f16", 5e-3):
        [got] = halops.InferenceSession(m.finish(), type=type).run(None, m.feeds)
        assert_close(got, wanted, bound)


BLOCKS = {
    "separable": (lambda m, x, kind: conv(m, depthwise(m, x, 8, kind), 8, 12, kind), "separable"),
    "a multiplier": (lambda m, x, kind: conv(m, depthwise(m, x, 16, kind, multiplier=2), 16, 12, kind), "separable"),
    "a batch norm between": (
        lambda m, x, kind: conv(m, depthwise(m, depthwise(m, x, 8, kind), 8, window=(1, 1)), 8, 12, kind),
        "separable",
    ),
    "inverted residual": (lambda m, x, kind: conv(m, expanded(m, x, kind), 16, 8, kind), "inverted_residual"),
    "gates": (lambda m, x, kind: gated(m, expanded(m, x, kind)), "expanded_depthwise"),
}


@pytest.mark.parametrize("kind", ["f32", "f16", "8-bit"])
@pytest.mark.parametrize(("body", "operator"), BLOCKS.values(), ids=BLOCKS)
def test_blocks(command, body, operator, kind):
    m = LiteModel()
    body(m, m.input(1, 6, 7, 8), kind)
    assert planned(command, m) == [operator]
    compare(m)


def test_padding_of_an_input_is_folded_across_its_cast(command):
    m = LiteModel()
    conv(m, m.PAD(m.input(1, 8, 8, 3), [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 16, kernel=3, padding=VALID)
    assert planned(command, m, "--type", "f16") == ["stem", "post_ops"]
    compare(m)
