"""Where each pass fires, by the launches that are left; and where it must not, by the values too."""

import re

import numpy as np
import pytest
from blocks import build, convnext, densenet, mobilenet, spelled_gelu, spelled_layer_norm
from models import Model

NHWC, NCHW = [0, 2, 3, 1], [0, 3, 1, 2]


def between_transposes(body, channels=8):
    """The model's own tensors are NHWC, so that no launch only changes a layout."""
    m = Model()
    outputs = body(m, m.Transpose(m.input(1, 6, 6, channels), perm=NCHW))
    outputs = [outputs] if isinstance(outputs, str) else outputs
    return m.finish(*(m.Transpose(output, perm=NHWC) for output in outputs)), m.feeds


def quantized(m, x, scale=0.02):
    return m.DequantizeLinear(m.QuantizeLinear(x, scale, np.uint8(128)), scale, np.uint8(128))


def pad(m, x, *more, **attributes):
    return m.Pad(x, [0, 0, 1, 1] * 2, *more, **attributes)


def last_axis(m, x, body):
    return m.Transpose(body(m.Transpose(x, perm=NHWC)), perm=NCHW)


def grouped_norm(m, x):
    return m.Reshape(m.InstanceNormalization(m.Reshape(x, [1, 2, -1]), [1.0, 1], [0.0, 0]), [1, 8, 6, 6])


def centred_on_rows(m, x):
    centred = m.Sub(x, m.ReduceMean(x, axes=[2]))
    return m.Div(centred, m.Sqrt(m.Add(m.ReduceMean(m.Pow(centred, 2.0), axes=[3]), 1e-5)))


def gates(m, means):
    return m.Sigmoid(m.conv(m.Relu(m.conv(means, 8, 3)), 3, 8))


def flat_gates(m, x):
    squeezed = m.Relu(m.MatMul(m.Flatten(m.GlobalAveragePool(x)), m.uniform(8, 3)))
    return m.Reshape(m.Sigmoid(m.linear(squeezed, 3, 8)), [0, 8, 1, 1])


def gated_halves(m, x):
    first, second = m.Split(m.conv(x, 8, 16), axis=1, outputs=2)
    return m.Mul(second, gates(m, m.GlobalAveragePool(first)))


# The model, its operators in order, and a part of the last one's problem.
FIRES = {
    "no-ops": (lambda m, x: m.Relu(m.Mul(m.Add(m.Identity(x), 0.0), 1.0)), "post_ops", "post=relu"),
    "silu": (lambda m, x: m.Mul(m.Sigmoid(y := m.conv(x, 8, 8)), y), "conv", "post=swish"),
    "hard swish": (lambda m, x: m.Div(m.Mul(x, m.Clip(m.Add(x, 3.0), 0.0, 6.0)), 6.0), "post_ops", "post=hard_swish"),
    "gelu": (lambda m, x: spelled_gelu(m, m.conv(x, 8, 8)), "conv", "post=gelu"),
    "mish": (lambda m, x: m.Mul(x, m.Tanh(m.Softplus(x))), "post_ops", "post=mish"),
    "layer norm": (lambda m, x: last_axis(m, x, lambda y: spelled_layer_norm(m, y, 8)), "normalize", "kind=layer"),
    "group norm": (lambda m, x: grouped_norm(m, m.conv(x, 8, 8)), "conv normalize", "groups=2"),
    "batch norm after": (lambda m, x: m.Relu(m.batch_norm(m.conv(x, 8, 4, 3), 4)), "conv", "post=relu"),
    "batch norm before": (lambda m, x: m.conv(m.batch_norm(x, 8), 8, 4, 3, pad=0), "conv", ""),
    "scale before padding": (lambda m, x: m.conv(m.Mul(x, m.uniform(8, 1, 1)), 8, 4, 3), "conv", ""),
    "a 1x1 depthwise layer": (lambda m, x: m.conv(m.conv(x, 8, 8, 3), 8, 8, groups=8), "conv", "kernel=3"),
    "one with no bias": (lambda m, x: m.Conv(x, m.uniform(8, 1, 1, 1), group=8), "post_ops", "post=mul"),
    "layers whose weights are ordered differently": (
        lambda m, x: last_axis(m, m.conv(x, 8, 8, 3, groups=8), lambda y: m.linear(y, 8, 4)),
        "separable",
        "weights=hwio",
    ),
    "zero padding": (lambda m, x: m.conv(pad(m, x), 8, 4, 3, pad=0), "conv", "pad=1"),
    "residual": (lambda m, x: m.Relu(m.Sub(x, m.conv(x, 8, 8))), "conv", "post=rsub:full,relu"),
    "squeeze-and-excite": (
        lambda m, x: m.Relu(m.Add(m.Mul(gates(m, m.ReduceMean(x, axes=[2, 3])), x), x)),
        "squeeze_excite squeeze_excite",
        "squeezed=3 mid=relu gate=sigmoid post=add:full,relu",
    ),
    "the same with matrices": (
        lambda m, x: m.Mul(x, flat_gates(m, x)),
        "squeeze_excite squeeze_excite",
        "gate=sigmoid",
    ),
    "concatenation": (lambda m, x: m.Concat(m.conv(x, 8, 4), m.Relu(x), axis=1), "conv post_ops", ""),
    "split": (lambda m, x: m.Mul(*m.Split(m.conv(x, 8, 8), axis=1, outputs=2)), "conv post_ops", ""),
    "8-bit": (lambda m, x: quantized(m, m.MaxPool(quantized(m, x), kernel_shape=[2, 2])), "post_ops pool post_ops", ""),
}

HOLDS_BACK = {
    "a scale that is nearly 1": (lambda m, x: m.Sub(m.Mul(x, 1.001), x), "elementwise"),
    "a shift before zero padding": (lambda m, x: m.conv(m.Add(x, m.uniform(8, 1, 1)), 8, 4, 3), "post_ops conv"),
    "a shift before a Pad": (lambda m, x: m.conv(pad(m, m.Add(x, 1.0)), 8, 4, 3, pad=0), "post_ops conv"),
    "a shift that is not by channel": (lambda m, x: m.conv(m.Add(x, m.uniform(6)), 8, 4), "post_ops conv"),
    "a scale after an activation": (lambda m, x: m.batch_norm(m.Relu(m.conv(x, 8, 4)), 4), "conv"),
    "zeros before a max pool": (
        lambda m, x: m.MaxPool(pad(m, m.Sub(x, 2.0)), kernel_shape=[3, 3]),
        "post_ops copy pool",
    ),
    "a window of the whole image": (lambda m, x: m.AveragePool(x, kernel_shape=[6, 6], strides=[6, 6]), "reduce"),
    "the largest in such a window": (lambda m, x: m.MaxPool(x, kernel_shape=[6, 6]), "reduce"),
    "such a window, moved by padding": (
        lambda m, x: m.AveragePool(x, kernel_shape=[6, 6], strides=[6, 6], pads=[1, 0, 0, 0]),
        "pool",
    ),
    "one window that leaves a row out": (lambda m, x: m.MaxPool(x, kernel_shape=[5, 6], strides=[5, 6]), "pool"),
    "zeros before an average": (lambda m, x: m.AveragePool(pad(m, x), kernel_shape=[3, 3]), "copy pool"),
    "ones before a convolution": (lambda m, x: m.conv(pad(m, x, 1.0), 8, 4, 3), "copy conv"),
    "a reflection before a convolution": (lambda m, x: m.conv(pad(m, x, mode="reflect"), 8, 4, 3), "copy conv"),
    "a second reader of a convolution": (
        lambda m, x: m.Add(m.batch_norm(y := m.conv(x, 8, 8), 8), m.Relu(y)),
        "conv",
    ),
    "an output before an activation": (lambda m, x: [y := m.conv(x, 8, 4), m.Relu(y)], "conv copy post_ops"),
    "a second reader of a depthwise one": (
        lambda m, x: m.Add(m.conv(y := m.conv(x, 8, 8, 3, groups=8), 8, 8), y),
        "depthwise conv",
    ),
    "a strided 1x1 depthwise layer": (lambda m, x: m.conv(x, 8, 8, 1, 2, groups=8), "depthwise"),
    "a padded one": (lambda m, x: m.conv(x, 8, 8, pad=1, groups=8), "depthwise"),
    "one with a multiplier": (lambda m, x: m.conv(x, 8, 16, groups=8), "depthwise"),
    "a strided 1x1": (lambda m, x: m.conv(m.conv(x, 8, 8, 3, groups=8), 8, 8, 1, 2), "depthwise conv"),
    "a gate on another value": (lambda m, x: m.Mul(m.Sigmoid(m.conv(x, 8, 8)), x), "conv"),
    "a gate with another slope": (lambda m, x: m.Mul(x, m.HardSigmoid(x)), "elementwise"),
    "gates from other channels": (gated_halves, "conv reduce conv conv post_ops"),
    "gates from the largest": (lambda m, x: m.Mul(x, gates(m, m.GlobalMaxPool(x))), "reduce conv conv post_ops"),
    "gates for each column": (
        lambda m, x: m.Mul(x, gates(m, m.ReduceMean(x, axes=[2]))),
        "reduce conv conv post_ops",
    ),
    "gates that are an output": (lambda m, x: [g := gates(m, m.GlobalAveragePool(x)), m.Mul(x, g)], None),
    "means with a second reader": (
        lambda m, x: m.Add(m.Mul(x, gates(m, means := m.GlobalAveragePool(x))), means),
        "reduce conv conv post_ops",
    ),
    "means over different axes": (centred_on_rows, "reduce post_ops reduce post_ops"),
    "a value that is joined twice": (lambda m, x: m.Concat(y := m.conv(x, 8, 4), y, axis=1), "conv copy copy"),
    "parts in another order": (
        lambda m, x: [m.Concat(x, y := m.Relu(x), axis=1), m.Concat(x, m.Neg(x), y, axis=1)],
        None,
    ),
    "a float reader between 8-bit pairs": (
        lambda m, x: [quantized(m, y := m.MaxPool(quantized(m, x, 2**-6), kernel_shape=[2, 2]), 2**-6), y],
        None,
    ),
    "a coarser 8-bit pair in between": (
        lambda m, x: quantized(m, quantized(m, quantized(m, x, 2**-6), 2**-1 + 2**-9), 2**-9),
        None,
    ),
}


@pytest.mark.parametrize("name", FIRES)
def test_a_pass_fires(command, name):
    body, operators, part = FIRES[name]
    model, feeds = between_transposes(body)
    assert command.operators(model) == operators.split()
    assert part in command.problems(model)[-1]
    command.compare(model, feeds)


@pytest.mark.parametrize("name", HOLDS_BACK)
def test_a_pass_holds_back(command, name):
    body, operators = HOLDS_BACK[name]
    model, feeds = between_transposes(body)
    command.compare(model, feeds)
    assert operators is None or command.operators(model) == operators.split()


def test_gates_stay_with_their_image(command):
    m = Model()
    x = m.conv(m.input(3, 3, 5, 4), 3, 8)
    model = m.finish(m.Mul(x, flat_gates(m, x)), m.Mul(x, gates(m, m.ReduceMean(x, axes=[0, 2, 3]))))
    assert command.operators(model).count("squeeze_excite") == 2
    command.compare(model, m.feeds)
    command.compare(model, m.feeds, "--type", "f16", bound=2e-2)


@pytest.mark.parametrize(
    ("prepare", "channels", "operators"),
    [
        (lambda m, x: x, 4, "post_ops conv"),
        (lambda m, x: m.Tanh(m.Slice(x, [1, 0], [4, 3], [1, 2])), 3, None),
        (lambda m, x: m.Slice(m.Tanh(x), [2], [-9], [1], [-1]), 3, None),
        (lambda m, x: pad(m, m.Tanh(x), mode="reflect"), 4, "post_ops copy copy conv"),
        (lambda m, x: x, 8, "post_ops copy conv"),
    ],
    ids=["an image", "a part of one", "reversed planes", "a border", "many planes"],
)
def test_a_cast_interleaves_a_few_planes(command, prepare, channels, operators):
    m = Model()
    x = m.input(2, 4 if operators is None else channels, 5, 7 if channels < 8 else 900)
    model = m.finish(m.Transpose(m.conv(prepare(m, x), channels, 4, 3), perm=NHWC))
    command.compare(model, m.feeds, "--type", "f16", bound=2e-2)
    assert operators is None or command.operators(model, "--type", "f16")[:-1] == operators.split()


def test_a_launch_is_given_one_buffer_for_its_workspace_and_one_for_its_constants(command):
    model, feeds = between_transposes(lambda m, x: m.conv(m.Add(y := m.conv(x, 8, 8), m.conv(y, 8, 8, 3)), 8, 4))

    def arrays(*options):
        kernels = command("explain", model, "--source", *options).split("__kernel")[1:]
        return [sorted(re.findall(r"\* (?:restrict )?(\w+),", kernel.partition("{")[0])) for kernel in kernels]

    inner, apart = ["constants", "pool"], ["constants", "input", "output"]
    assert arrays("--specialize") == [["constants", "input", "pool"], inner, ["constants", "output", "pool"]]
    assert arrays() == [apart, inner, apart]
    command.compare(model, feeds, "--specialize")
    command.compare(model, feeds)
    # Mali has no registers to spare for the addresses within such a buffer.
    assert all("bias" in names and "constants" not in names for names in arrays("--as", "mali"))
    command.compare(model, feeds, "--as", "mali")


def test_blocks_lose_their_transposes_and_copies(command):
    assert command.operators(build(convnext)[0]) == ["copy", "conv", "depthwise", "normalize", "conv", "conv", "copy"]
    assert command.operators(build(densenet)[0]).count("copy") == 2
    assert {"separable", "expanded_depthwise"} <= set(command.operators(build(mobilenet)[0]))
