"""A convolution of few channels takes in the cast, the copy or the arithmetic before it."""

import numpy as np
import pytest
from models import Model
from onnx import TensorProto

F16 = ["--type", "f16"]


def image(m, kind):
    if kind == "bytes":
        return m.Div(m.Cast(m.input(2, 3, 9, 10, dtype=np.uint8), to=TensorProto.FLOAT), 255.0)
    if kind == "interleaved":
        return m.Transpose(m.input(2, 9, 10, 3), perm=[0, 3, 1, 2])
    if kind == "cropped":
        return m.Slice(m.input(2, 4, 12, 13), [1, 1, 2], [4, 10, 12], [1, 2, 3])
    x = m.input(2, 3, 9, 10)
    return m.Div(m.Sub(x, m.uniform(3, 1, 1)), m.uniform(3, 1, 1, low=1, high=2)) if kind == "normalized" else x


@pytest.mark.parametrize("kind", ["planes", "interleaved", "cropped", "normalized", "bytes"])
def test_the_first_layer_reads_the_input_itself(command, kind):
    m = Model()
    model = m.finish(m.conv(m.Relu(m.conv(image(m, kind), 3, 8, 3, 2)), 8, 8))
    command.compare(model, m.feeds, *F16, bound=5e-3)
    assert command.operators(model, *F16)[:2] == ["stem", "conv"]


def test_planes_that_are_f16_already_are_not_copied(command):
    m = Model()
    x = m.input(2, 3, 9, 10, dtype=np.float16)
    model = m.finish(m.Conv(x, m.uniform(8, 3, 3, 3, dtype=np.float16)))
    command.compare(model, m.feeds, bound=5e-3)
    assert command.operators(model)[0] == "stem"


@pytest.mark.parametrize("kind", ["f32", "four channels", "groups", "another consumer"])
def test_where_it_must_not_fire(command, kind):
    m = Model()
    channels = 4 if kind == "four channels" else 3
    x = m.Tanh(m.input(1, channels, 9, 10))
    y = m.conv(x, channels, 12, 3, groups=3 if kind == "groups" else 1)
    model = m.finish(m.Add(y, m.conv(x, 3, 12, 5)) if kind == "another consumer" else y)
    assert "stem" not in command("explain", model, "--as", "nvidia", *([] if kind == "f32" else F16))
