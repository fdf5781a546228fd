"""Products of one input with constant weights are one launch."""

import numpy as np
import pytest
from models import Model


def weights_for(m, kind, outputs):
    if kind == "8-bit":
        stored = m.random.integers(-127, 128, (16, outputs), np.int8)
        return m.DequantizeLinear(stored, m.uniform(outputs, low=0.001, high=0.004), axis=1)
    return m.uniform(16, outputs, dtype=np.float16 if kind == "f16" else np.float32) / 4


def product(m, x, kind, outputs, has_bias):
    """Of 10 rows of 16."""
    if kind == "outputs first":
        return m.Gemm(x, m.uniform(outputs, 16) / 4, *[m.uniform(outputs)][:has_bias], transB=1)
    y = m.MatMul(x, weights_for(m, kind, outputs))
    if kind == "scaled":
        y = m.Mul(y, m.uniform(outputs))
    return m.Add(y, m.uniform(outputs, dtype=np.float16 if kind == "f16" else np.float32)) if has_bias else y


@pytest.mark.parametrize("options", [[], ["--type", "f16"]], ids=["as given", "f16"])
@pytest.mark.parametrize("kind", ["plain", "outputs first", "scaled", "8-bit", "f16"])
def test_weights_of_any_kind_are_joined(command, kind, options):
    m = Model()
    x = m.input(10, 16, dtype=np.float16 if kind == "f16" else np.float32)
    a, b, c = (product(m, x, kind, outputs, has_bias) for outputs, has_bias in [(8, True), (8, False), (24, True)])
    model = m.finish(m.MatMul(m.MatMul(a, m.Transpose(b)), c))
    command.compare(model, m.feeds, *options, bound=5e-3 if options or kind == "f16" else 1e-5)
    (layer,) = (problem for problem in command.problems(model, *options) if problem.startswith("conv"))
    assert "out=40" in layer


def test_convolutions_of_an_image_are_joined(command):
    m = Model()
    x = m.input(2, 16, 3, 4)
    a, b = (m.Reshape(m.conv(x, 16, outputs), [2, outputs, 12]) for outputs in (8, 16))
    model = m.finish(m.MatMul(a, m.Transpose(b, perm=[0, 2, 1])))
    command.compare(model, m.feeds)
    assert command.operators(model).count("conv") == 1


def test_two_families_with_equal_shapes_keep_their_own_weights(command):
    m = Model()
    x, shared = m.input(16, 16), m.constant(m.uniform(16, 16) / 4)
    for _ in range(2):
        x = m.MatMul(m.MatMul(x, shared), m.linear(x, 16, 16))
    model = m.finish(x)
    command.compare(model, m.feeds)
    assert command.operators(model).count("conv") == 2


@pytest.mark.parametrize("kind", ["a tail", "an output", "another input", "odd channels"])
def test_where_it_must_not_fire(command, kind):
    m = Model()
    x, outputs = m.input(10, 16), 6 if kind == "odd channels" else 8
    a, b = m.linear(x, 16, outputs), m.linear(m.input(10, 16) if kind == "another input" else x, 16, outputs)
    result = m.MatMul(m.Relu(a) if kind == "a tail" else a, m.Transpose(b))
    model = m.finish(result, *[a][: kind == "an output"])
    command.compare(model, m.feeds)
    assert command.operators(model).count("conv") == 2


@pytest.mark.parametrize(("rows", "products"), [(1, 1), (10, 3)])
def test_heads_of_one_row_are_joined_before_their_casts(command, rows, products):
    m = Model()
    x = m.Relu(m.input(rows, 16))
    model = m.finish(m.linear(x, 16, 5), m.Sigmoid(m.linear(x, 16, 1)), m.linear(x, 16, 63))
    command.compare(model, m.feeds, "--type", "f16", bound=5e-3)
    operators = command.operators(model, "--type", "f16")
    assert (operators.count("conv"), len(operators)) == (products, 1 + products + 3)
