"""The passes that work around a concatenation: of a detector's head, and of Inception, shuffled and ghost blocks."""

import numpy as np
import pytest
from models import Model

F16 = ["--type", "f16"]


def launches(command, m, *outputs, options=()):
    """Checks the values, and returns the operators. Images come and go in NHWC, which takes no copy."""
    model = m.finish(*outputs)
    command.compare(model, m.feeds, *options, bound=5e-3 if options else 1e-5)
    return command.operators(model, *options)


def image(m, channels, side=4):
    return m.Transpose(m.input(2, side, side, channels), perm=[0, 3, 1, 2])


def in_nhwc(m, x):
    return m.Transpose(x, perm=[0, 2, 3, 1])


def inception(m, x, place, activations=("Relu",) * 3, kernels=(1, 1, 1)):
    """Three layers on 16 channels. The first goes straight into a concatenation of 32, at this place."""
    layers = zip(activations, (16, 8, 8), kernels, strict=True)
    first, *others = (getattr(m, name)(m.conv(x, 16, outputs, kernel)) for name, outputs, kernel in layers)
    parts = [m.conv(other, 8, 8, 3) for other in others]
    parts.insert(place, first)
    return m.Concat(*parts, axis=1)


@pytest.mark.parametrize("place, convolutions", [(0, 4), (1, 5), (2, 4)], ids=["first", "between", "last"])
def test_a_concatenation_grows_at_either_end_for_a_joint_product(command, place, convolutions):
    m = Model()
    y = m.conv(inception(m, image(m, 16), place), 32, 8)
    assert launches(command, m, in_nhwc(m, y)) == ["conv"] * convolutions


def test_a_concatenation_does_not_grow_where_that_would_cost_images(command):
    m = Model()
    model = m.finish(in_nhwc(m, m.conv(inception(m, image(m, 16), 0), 32, 8)))
    assert "5 launches" in command("explain", model, "--as", "adreno")


def test_blocks_in_a_row_are_joined_in_f16(command):
    m = Model()
    x = m.conv(inception(m, image(m, 16), 0), 32, 16)
    y = m.GlobalAveragePool(inception(m, x, 2, kernels=(3, 3, 3)))
    operators = launches(command, m, y, options=F16)
    assert operators.count("conv") == 7 and "copy" not in operators


def test_two_families_grow_one_concatenation(command):
    m = Model()
    ends, middle = [], []
    for x in (image(m, 16), image(m, 16)):
        ends.append(m.Relu(m.conv(x, 16, 8)))
        middle.append(m.conv(m.Relu(m.conv(x, 16, 8)), 8, 8, 3))
    y = m.conv(m.Concat(ends[0], *middle, ends[1], axis=1), 32, 8)
    assert launches(command, m, in_nhwc(m, y)) == ["conv"] * 5


@pytest.mark.parametrize("kind", ["activations", "slopes", "windows", "strides", "an output"])
def test_layers_that_differ_are_not_joined(command, kind):
    m = Model()
    x = image(m, 16)
    if kind == "slopes":
        a, b = (m.LeakyRelu(m.conv(x, 16, 8), alpha=slope) for slope in (0.1, 0.2))
    else:
        a = m.Relu(m.conv(x, 16, 8))
        b = m.conv(x, 16, 8, kernel=3 if kind == "windows" else 1, stride=2 if kind == "strides" else 1)
        b = m.Tanh(b) if kind == "activations" else m.Relu(b)
    whole = m.Concat(m.conv(a, 8, 8, stride=2 if kind == "strides" else 1), b, axis=1)
    y = whole if kind == "an output" else m.conv(whole, 16, 8)
    assert launches(command, m, in_nhwc(m, y)) == ["conv"] * (3 if kind == "an output" else 4)


def shuffled(m, x, channels, groups=2):
    apart = m.Reshape(x, [2, groups, channels // groups, 4, 4])
    return m.Reshape(m.Transpose(apart, perm=[0, 2, 1, 3, 4]), [2, channels, 4, 4])


@pytest.mark.parametrize(
    "half, groups, kept, options, copies",
    [(6, 2, 0, [], 3), (8, 4, 0, F16, 3), (6, 3, 0, [], 5), (6, 2, 1, [], 5)],
    ids=str,
)
def test_a_shuffle_is_one_copy_if_its_first_half_is_kept(command, half, groups, kept, options, copies):
    m = Model()
    x = shuffled(m, m.conv(image(m, 8), 8, 2 * half), 2 * half, groups)
    for _ in range(2):
        halves = m.Split(x, axis=1, outputs=2)
        both = m.Concat(halves[kept], m.Relu(m.conv(halves[1 - kept], half, half)), axis=1)
        x = shuffled(m, both, 2 * half, groups)
    operators = launches(command, m, in_nhwc(m, m.conv(x, 2 * half, 8)), options=options)
    assert operators.count("copy") == copies


def test_a_shuffled_value_may_have_other_consumers(command):
    m = Model()
    x = shuffled(m, m.conv(image(m, 8), 8, 16), 16)
    first, second = m.Split(x, axis=1, outputs=2)
    y = shuffled(m, m.Concat(first, m.conv(second, 8, 8), axis=1), 16)
    launches(command, m, x, m.Add(x, y))


def test_a_ghost_blocks_sum_is_the_tail_of_its_cheap_half(command):
    m = Model()
    x = image(m, 16)
    primary = m.conv(x, 16, 8)
    y = m.Add(m.Concat(primary, m.conv(primary, 8, 8, 3, groups=8), axis=1), x)
    assert launches(command, m, in_nhwc(m, y)) == ["conv", "post_ops", "depthwise"]


@pytest.mark.parametrize("axis", [1, 2])
def test_a_node_after_a_concatenation_is_the_tail_of_each_part(command, axis):
    m = Model()
    parts = [m.conv(image(m, 16), 16, 8) for _ in range(3)]
    factors = m.uniform(*[24 if axis == 1 else 8, 12 if axis == 2 else 4, 1])
    y = m.Sigmoid(m.Mul(factors, m.Concat(*parts, axis=axis)))
    assert launches(command, m, in_nhwc(m, y)) == ["conv"] * 3


@pytest.mark.parametrize("kind", ["two parts are needed elsewhere", "the whole is"])
def test_a_node_stays_whole_if_its_parts_would_take_launches(command, kind):
    m = Model()
    parts = [m.conv(image(m, 16), 16, 8) for _ in range(3)]
    whole = m.Concat(*parts, axis=1)
    others = [m.conv(whole, 24, 8)] if kind == "the whole is" else [m.conv(part, 8, 8) for part in parts[:2]]
    operators = launches(command, m, *(in_nhwc(m, y) for y in [m.Sigmoid(whole), *others]))
    assert [name for name in operators if name != "conv"] == ["post_ops"]


def test_8_bit_parts_are_still_rounded_and_read_with_the_wholes_scale(command):
    m = Model()
    parts = [m.QuantizeLinear(m.Neg(m.input(4, 8)), scale, np.uint8(9)) for scale in (0.25, 0.125)]
    y = m.Add(m.DequantizeLinear(m.Concat(*parts, axis=1), 0.5, np.uint8(3)), m.input(4, 16))
    assert len(launches(command, m, y)) == 2


@pytest.mark.parametrize("options", [[], F16], ids=["f32", "f16"])
def test_a_detectors_head(command, options):
    """As YOLOv8 has it. The scores are too many to read across their rows."""
    m = Model()
    levels, places = [image(m, 8, side) for side in (20, 8)], 20 * 20 + 8 * 8
    sides, scores = (
        m.Concat(*(m.Reshape(m.conv(x, 8, outputs, kernel), [2, outputs, -1]) for x in levels), axis=2)
        for outputs, kernel in [(64, 1), (80, 3)]
    )
    bins = m.Softmax(m.Transpose(m.Reshape(sides, [2, 4, 16, places]), perm=[0, 2, 1, 3]), axis=1)
    distances = m.Conv(bins, np.arange(16, dtype=np.float32).reshape(1, 16, 1, 1) / 16)
    before, after = m.Split(m.Reshape(distances, [2, 4, places]), axis=1, outputs=2)
    anchors = m.constant(m.uniform(1, 2, places))
    low, high = m.Sub(anchors, before), m.Add(anchors, after)
    boxes = m.Concat(m.Div(m.Add(low, high), 2.0), m.Sub(high, low), axis=1)
    y = m.Concat(m.Mul(boxes, m.uniform(1, places)), m.Sigmoid(scores), axis=1)
    operators = launches(command, m, y, options=options)
    # In f32 the sigmoid is a tail. In f16 it goes with the cast, after the transpose.
    others = [name for name in operators[operators.index("normalize") :] if name != "conv"]
    assert others == ["normalize", "elementwise", "elementwise", "copy"] + ["post_ops"] * bool(options)


@pytest.mark.parametrize("narrows", [False, True])
def test_a_large_transpose_moves_the_narrower_type(command, narrows):
    m = Model()
    types = [np.float32, np.float16] if narrows else [np.float16, np.float32]
    y = m.Cast(m.input(2, 200, 180, dtype=types[0]), to=10 if narrows else 1)
    model = m.finish(m.Transpose(y, perm=[0, 2, 1]))
    command.compare(model, m.feeds, bound=0)
    assert command.operators(model) == (["post_ops", "copy"] if narrows else ["copy", "post_ops"])


@pytest.mark.parametrize("kind", ["cheap", "two inputs", "an output", "a layer reads it"])
def test_a_cheap_step_is_repeated_in_its_two_consumers(command, kind):
    m = Model()
    x, other = m.input(4, 8), m.input(4, 8)
    step = m.Sub(other if kind == "two inputs" else m.uniform(8), x)
    second = m.MatMul(step, m.uniform(8, 8)) if kind == "a layer reads it" else m.Add(m.Transpose(step), m.input(8, 4))
    operators = launches(command, m, m.Mul(step, other), second, *[step][: kind == "an output"])
    assert len(operators) == {"cheap": 2, "an output": 4}.get(kind, 3)


@pytest.mark.parametrize("outputs, kernel, copies", [(4, 1, 0), (16, 1, 1), (4, 3, 1)])
def test_only_a_narrowing_product_takes_its_pixels_as_they_lie(command, outputs, kernel, copies):
    m = Model()
    y = m.conv(m.Transpose(m.input(2, 5, 3, 16), perm=[0, 3, 2, 1]), 16, outputs, kernel)
    y = m.ReduceMax(m.Add(y, m.uniform(3, 5)), axes=[1])
    assert launches(command, m, m.ReduceSum(y, [2])).count("copy") == copies
