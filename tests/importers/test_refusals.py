"""Files that are damaged, unsupported or too large. Each is refused under a memory cap."""

import resource

import numpy as np
import onnx
import pytest
from blocks import build, resnet
from models import Model


def refusal(command, model, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    return command.refusal(model, *arguments, preexec_fn=cap)


def one(body, opset=17):
    m = Model(opset)
    return m.finish(body(m, m.input(1, 4, 6, 6)))


def test_one_message_lists_all_that_is_unsupported(command):
    m = Model()
    x = m.DFT(m.DFT(m.input(1, 4, 6, 2), name="first"))
    x = m.Resize(m.Relu(x, shiny=1, name="odd"), "", [1.0, 1, 2, 2], mode="lanczos", name="up")
    x = m.StringNormalizer(m.RandomNormalLike(m.Fancy(x, domain="com.example"), name="noise"), name="words")
    message = refusal(command, m.finish(m.SequenceAt(m.SequenceConstruct(x, name="list"), 0)))
    assert message.count("\n") == 1
    for part in [
        "DFT (2 nodes, such as 'first')",
        "Relu with shiny (1 node, 'odd')",
        "Resize with mode=lanczos (1 node, 'up')",
        "com.example.Fancy (1 node",
        "RandomNormalLike (1 node, 'noise')",
        "StringNormalizer (1 node, 'words')",
        "SequenceConstruct (1 node, 'list')",
    ]:
        assert part in message


@pytest.mark.parametrize("declared", [None, ["batch", "tokens"]])
def test_a_refused_node_hides_no_type_after_it(command, declared):
    m = Model()
    x = m.Add(m.Bernoulli(m.input(1, 8, declared=declared), name="coin"), m.uniform(8))
    message = refusal(command, m.finish(m.Cast(m.Cast(x, to=onnx.TensorProto.DOUBLE, name="wide"), to=1)))
    assert "Bernoulli (1 node, 'coin')" in message
    assert "a cast to f64 on the type f32 is supported only on constants (1 node, 'wide')" in message


def test_what_only_the_shapes_refuse_is_listed_too(command):
    m = Model()
    x = m.Resize(m.input(1, 4, 6, 6), "", [1, 1, 1.1, 1.1], name="up")
    message = refusal(command, m.finish(m.Cast(x, to=onnx.TensorProto.DOUBLE, name="last")))
    assert "changes no size is unsupported (1 node, 'up')" in message and "(1 node, 'last')" in message


def test_a_node_that_no_output_needs_is_left_out(command):
    assert command.operators(one(lambda m, x: (m.DFT(x), m.Relu(x))[1])) == ["post_ops"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (one(lambda m, x: m.Relu(x), 29), "its opset is 29"),
        (one(lambda m, x: m.Add(x, x), 6), "Add of opset 6"),
        (one(lambda m, x: m.Relu("absent", name="n")), "node 'n' reads 'absent', which nothing writes"),
        (one(lambda m, x: m.Relu(m.Add(x, m.Neg("value1_0"), name="n"))), "is in a cycle"),
        (one(lambda m, x: "absent"), "nothing writes the output 'absent'"),
        (one(lambda m, x: m.Relu(x, x)), "2 inputs, which is too many"),
        (one(lambda m, x: m.Add(x)), "its input 1 is missing"),
        (one(lambda m, x: m.Add(x, m.uniform(5), name="n")), "node 'n' (Add): 1x4x6x6 and 5 do not broadcast"),
        (one(lambda m, x: m.Add(x, 1)), "must have one type"),
        (one(lambda m, x: m.conv(x, 3, 4)), "weights of 4x3x1x1 do not go with 4 channels"),
        (one(lambda m, x: m.conv(x, 4, 4, kernel_shape=[3, 3])), "its kernel_shape is 3x3"),
        (one(lambda m, x: m.Conv(x, m.uniform(4, 4, 1, 1), m.uniform(3))), "bias: it is 3, but 4 elements"),
        (one(lambda m, x: m.conv(x, 4, 4, stride=0)), "stride"),
        (one(lambda m, x: m.Elu(x, alpha="big")), "alpha is not of the type FLOAT"),
        (one(lambda m, x: m.Reshape(x, [5, -1])), "1x4x6x6 cannot be reshaped to 5x-1"),
        (one(lambda m, x: m.Reshape(x, [1] * 6 + [-1])), "7 axes is over the limit of 6"),
        (one(lambda m, x: m.Transpose(x, perm=[0, 1, 1, 2])), "its perm is no order"),
        (one(lambda m, x: m.Gather(x, 4, axis=1)), "index 4 is outside an axis of 4"),
        (one(lambda m, x: m.Softmax(x, axis=4)), "axis 4 is not one of the 4"),
        (one(lambda m, x: m.Softmax(m.Cast(x, to=onnx.TensorProto.INT32))), "on the type s32"),
        (one(lambda m, x: m.Div(m.Cast(x, to=onnx.TensorProto.INT64), 0)), "divides an integer by zero"),
        (one(lambda m, x: m.Where(x, x, x)), "its test is f32, but must be bool"),
        (one(lambda m, x: m.TopK(x, [7], outputs=2)[0]), "k: 7 is over the limit of 6"),
        (one(lambda m, x: m.Expand(x, [2**40, 4, 6, 6])), "over the limit of 2 GiB"),
        (one(lambda m, x: m.Range(0, 2**40, 1)), "over the limit of 2 GiB"),
        (one(lambda m, x: m.Pad(x, [0, 0, 0, 0, 0, 0, 2**24, 2], mode="reflect")), "1x4x16777222x8 of f32 is over"),
        (one(lambda m, x: m.Range(0, 1, 0)), "never reaches"),
        (one(lambda m, x: m.Resize(x, "", [1, 1, 1.1, 1.1])), "changes no size"),
        (one(lambda m, x: m.Resize(x, "", [1, 1, 1.1, 1.1], mode="cubic")), "a scale other than 1"),
        (
            one(lambda m, x: m.ConvTranspose(x, m.uniform(4, 1, 1, 1), strides=[3, 3], auto_pad="SAME_UPPER")),
            "shorter than",
        ),
        (one(lambda m, x: m.Tile([1.0], [2**62])), "over the limit of 2 GiB"),
        (one(lambda m, x: m.Sum(*(m.ConstantOfShape([2**28 - i]) for i in range(3)))), "at load are over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_inconsistent_model_is_refused_with_its_cause(command, model, message):
    assert message in refusal(command, model)


def test_constants_that_would_take_hours_are_left_to_the_device(command):
    model = one(lambda m, x: m.MaxPool(m.ConstantOfShape([1, 1, 2000, 2000]), kernel_shape=[1000, 1000]))
    assert command.operators(model) == ["pool"]


def test_a_damaged_tensor_is_named(command):
    model = one(lambda m, x: m.conv(x, 4, 4))
    model.graph.initializer[0].dims[0] = 2**20
    assert "tensor 'constant0': it has 64 bytes" in refusal(command, model)
    model.graph.initializer[0].dims[0] = -4
    assert "negative extent" in refusal(command, model)
    model.graph.initializer[0].name = "constant1"
    assert "two values are named 'constant1'" in refusal(command, model)


def test_a_file_that_is_no_whole_model_is_refused_and_nothing_is_written(command, tmp_path):
    model, feeds = build(resnet)
    whole = model.SerializeToString()
    (tmp_path / "y.npy").write_text("precious")
    for contents in [b"", b"PK\x03\x04 a zip file", *(whole[:size] for size in (1, 100, len(whole) // 2, -6, -1))]:
        (tmp_path / "bad.onnx").write_bytes(contents)
        assert "bad.onnx: it " in command("run", "bad.onnx", *command.save(feeds), "--output", "y.npy", status=2)
    assert (tmp_path / "y.npy").read_text() == "precious"
    (tmp_path / "bad.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in refusal(command, "bad.onnx")
    assert "absent.onnx: No such file" in refusal(command, "absent.onnx")
    (tmp_path / "folder.onnx").mkdir()
    assert "Is a directory" in refusal(command, "folder.onnx")


def test_the_limits_on_nodes_and_files(command, tmp_path):
    model = one(lambda m, x: m.Relu(x))
    # A second graph field adds its nodes to the first's: here, 20 million empty ones.
    (tmp_path / "many.onnx").write_bytes(model.SerializeToString() + b"\x3a\x80\xb4\x89\x13" + b"\x0a\x00" * 20_000_000)
    assert "over the limit of 100,000 nodes" in refusal(command, "many.onnx")
    (tmp_path / "many.onnx").write_bytes(model.SerializeToString() + b"\x3a\x80\xb4\x89\x13" + b"\x2a\x00" * 20_000_000)
    assert "far more parts" in refusal(command, "many.onnx")
    with open(tmp_path / "large.onnx", "wb") as file:
        file.truncate(2**31)
    assert "over the limit of 2 GiB" in refusal(command, "large.onnx")


def test_external_data_must_be_whole_and_in_the_models_folder(command, tmp_path):
    def with_data(**entries):
        model = one(lambda m, x: m.Add(x, m.uniform(6)))
        tensor = model.graph.initializer[0]
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in entries.items():
            tensor.external_data.add(key=key, value=value)
        (tmp_path / "inner/m.onnx").write_bytes(model.SerializeToString())
        return "inner/m.onnx"

    for folder in "inner", "linked":
        (tmp_path / folder).mkdir()
    for path in "outside", "inner/w":
        np.arange(6, dtype=np.float32).tofile(tmp_path / path)
    (tmp_path / "inner/link").symlink_to("../outside")
    for location in "../outside", "sub/../../outside", str(tmp_path / "outside"), "link":
        assert "outside the model's folder" in refusal(command, with_data(location=location))
    assert "'absent': No such file" in refusal(command, with_data(location="absent"))
    assert "cut short" in refusal(command, with_data(location="w", offset="4"))
    assert "not a whole number" in refusal(command, with_data(location="w", offset="-4"))
    assert "its external length is 20 bytes" in refusal(command, with_data(location="w", length="20"))

    # A download cache keeps links to both files.
    (tmp_path / "linked/m.onnx").symlink_to(tmp_path / with_data(location="w"))
    (tmp_path / "linked/w").symlink_to("../inner/w")
    assert command.operators("linked/m.onnx") == ["post_ops"]
