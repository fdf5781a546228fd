"""The blocks that start with a 1x1 convolution: where they are made, and where they must not be."""

from itertools import groupby

import pytest
from models import Model

NHWC, NCHW = [0, 2, 3, 1], [0, 3, 1, 2]


def expand(m, x):
    return m.Clip(m.conv(x, 8, 16), 0.0, 6.0)


def filter_each(m, x, stride=1):
    return m.Relu(m.conv(x, 16, 16, 3, stride, groups=16))


def gated(m, x):
    return m.Mul(x, m.Sigmoid(m.conv(m.Relu(m.conv(m.GlobalAveragePool(x), 16, 3)), 3, 16)))


def project(m, x):
    return m.conv(x, 16, 8)


def without_bias(m, x):
    return m.Conv(x, m.uniform(16, 8, 1, 1))


def product(m, x, inputs, outputs):
    """A 1x1 layer whose weights are in another order than a convolution's."""
    return m.Transpose(m.linear(m.Transpose(x, perm=NHWC), inputs, outputs), perm=NCHW)


def gated_by_a_product(m, x):
    return m.Mul(x, m.Sigmoid(product(m, m.Relu(m.conv(m.GlobalAveragePool(x), 16, 3)), 3, 16)))


CASES = {
    "a product that expands": (
        lambda m, x: project(m, filter_each(m, m.Relu(product(m, x, 8, 16)))),
        "inverted_residual",
    ),
    "a product in the gates": (lambda m, x: gated_by_a_product(m, filter_each(m, expand(m, x))), "expanded_depthwise"),
    "a residual": (lambda m, x: m.Add(project(m, filter_each(m, expand(m, x))), x), "inverted_residual"),
    "a stride": (lambda m, x: project(m, filter_each(m, expand(m, x), 2)), "inverted_residual"),
    "only some biases": (lambda m, x: project(m, filter_each(m, without_bias(m, x))), "inverted_residual"),
    "gates": (lambda m, x: project(m, gated(m, filter_each(m, expand(m, x)))), "expanded_depthwise conv"),
    "gates and only some biases": (lambda m, x: gated(m, filter_each(m, without_bias(m, x))), "expanded_depthwise"),
    "a second reader of the expansion": (
        lambda m, x: m.Add(m.conv(filter_each(m, y := expand(m, x)), 16, 16), y),
        "conv separable",
    ),
    "an operand after the expansion": (
        lambda m, x: project(m, filter_each(m, m.Mul(m.conv(x, 8, 16), m.uniform(1, 16, 6, 6)))),
        "conv separable",
    ),
    "a window in the expansion": (lambda m, x: project(m, filter_each(m, m.conv(x, 8, 16, 3))), "conv separable"),
    "a strided expansion": (lambda m, x: project(m, filter_each(m, m.conv(x, 8, 16, 1, 2))), "conv separable"),
    "a multiplier": (lambda m, x: m.conv(m.conv(expand(m, x), 16, 32, 3, groups=16), 32, 8), "conv separable"),
    "a multiplier before gates": (
        lambda m, x: gated(m, m.conv(m.Relu(m.conv(x, 8, 8)), 8, 16, 3, groups=8)),
        "conv depthwise squeeze_excite",
    ),
    "a tail after the gates": (
        lambda m, x: m.Tanh(gated(m, filter_each(m, expand(m, x)))),
        "conv depthwise squeeze_excite",
    ),
}


@pytest.mark.parametrize(("body", "operators"), CASES.values(), ids=CASES)
def test_blocks(command, body, operators):
    m = Model()
    model = m.finish(m.Transpose(body(m, m.Transpose(m.input(2, 6, 6, 8), perm=NCHW)), perm=NHWC))
    assert [name for name, _ in groupby(command.operators(model))] == operators.split()
    command.compare(model, m.feeds)
