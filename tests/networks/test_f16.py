"""Values and constants at the ends of f16's range."""

import numpy as np
import pytest
from blocks import spelled_layer_norm
from models import Model

TINY = np.float32([1e-4, 1, 1, 1]).reshape(4, 1, 1)


def weights(m, scale):
    return m.uniform(4, 4, 1, 1, low=scale / 2, high=scale)


@pytest.mark.parametrize(
    ("largest", "body"),
    [
        (np.float32([6e4, 0, 0, 0]).reshape(4, 1, 1), lambda m, x: m.Conv(m.Mul(x, TINY), weights(m, 1e-3))),
        (6e4, lambda m, x: m.Slice(m.Mul(m.Conv(x, weights(m, 1e-3)), TINY), [0], [1], [1])),
        (6e4, lambda m, x: m.Div(x, m.uniform(4, 1, 1, low=7e4, high=9e4))),
        (6e4, lambda m, x: m.Mul(x, m.uniform(4, 1, 1, low=1e-7, high=4e-7))),
        (1e-3, lambda m, x: m.Conv(x, weights(m, 1e6))),
        (1, lambda m, x: m.Softmax(m.Add(x, np.float32([[0], [0], [-3e38]]) * np.ones(3, np.float32)))),
        (1, lambda m, x: m.MaxPool(m.Pad(x, [0, 0, 1, 1] * 2, -3e38), kernel_shape=[2, 2])),
        (400, lambda m, x: spelled_layer_norm(m, x, 3)),
    ],
)
def test_constants_that_f16_cannot_hold_are_not_put_in_it(command, largest, body):
    m = Model()
    model = m.finish(body(m, x := m.input(1, 4, 3, 3)))
    m.feeds[x] *= largest
    command.compare(model, m.feeds, "--type", "f16", bound=2e-2)
    assert "1 passed" in command("check", model, *command.save(m.feeds), "--type", "f16")


def test_a_kept_value_stays_so_through_what_keeps_its_scale(command):
    m = Model()
    x = m.Conv(m.Add(m.input(1, 4, 4, 4), 200.0), weights(m, 500), name="wide")
    x = m.MaxPool(m.Mul(x, m.Sigmoid(x)), kernel_shape=[2, 2])
    command.compare(m.finish(m.Conv(x, weights(m, 1e-3))), m.feeds, "--type", "f16", "--keep-f32", "wide", bound=2e-2)


def test_check_names_the_reader_of_an_input_that_overflows(command):
    m = Model()
    model = m.finish(m.Conv(x := m.input(1, 4, 3, 3), weights(m, 1e-3), name="first"))
    m.feeds[x] *= 1e6
    arguments = [*command.save(m.feeds), "--type", "f16"]
    assert "node 'first' overflows f16: its inputs reach" in command("check", model, *arguments, status=1)
    assert "1 passed" in command("check", model, *arguments, "--keep-f32", "first")


def test_a_tiny_layer_scale_costs_no_launch(command):
    m = Model()
    x = m.input(1, 4, 1, 1)
    y = m.Add(m.Mul(m.Conv(x, weights(m, 1)), m.uniform(4, 1, 1, low=1e-7, high=1e-6)), x)
    assert command.operators(m.finish(y), "--type", "f16") == ["post_ops", "conv", "post_ops"]
