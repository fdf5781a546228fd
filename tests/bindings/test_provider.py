"""halops inside ONNX Runtime: which nodes it takes, and that the results stay those of the CPU."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import halops
import halops.onnxruntime as provider
import numpy as np
import onnx
import onnxruntime
import pytest
from models import Model, assert_close, by_onnx_runtime
from onnx import TensorProto, helper
from providing import CPU, HALOPS, left_by, needs_provider, parts_of, recording_options

pytestmark = [needs_provider, pytest.mark.usefixtures("runs_on_cpu")]


@pytest.fixture(autouse=True)
def disabled_after():
    yield
    provider.disable()


@pytest.fixture
def provided(cache):
    def create(model, optimizes=True, **options):
        provider.enable(**{"cache": cache, "take_small_parts": True} | options)
        session = onnxruntime.InferenceSession(model.SerializeToString(), recording_options(optimizes), [CPU])
        provider.disable()
        session.disable_fallback()
        return session

    return create


def compare(session, model, feeds, bound=1e-5):
    for got, wanted in zip(session.run(None, feeds), by_onnx_runtime(model, feeds), strict=True):
        assert_close(got, wanted, bound)


def layer(declared=None):
    m = Model()
    return m, m.finish(m.Relu(m.conv(m.input(1, 4, 8, 8, declared=declared), 4, 4, 3)))


def refused(m, x):
    """A determinant for each channel, in a shape that broadcasts with the image."""
    return m.Unsqueeze(m.Det(x), [2, 3])


def test_a_whole_model_gives_the_bits_of_our_own_session(provided, cache):
    m, model = layer()
    session = provided(model)
    assert session.get_providers() == [HALOPS, CPU]
    assert (parts_of(session), left_by(session)) == ([["Conv", "Relu"]], [])
    compare(session, model, m.feeds)
    own = halops.InferenceSession(model.SerializeToString(), cache=cache)
    np.testing.assert_array_equal(session.run(None, m.feeds), own.run(None, m.feeds))


@pytest.mark.parametrize("storage", ["buffer", "image"])
def test_enable_passes_on_the_options_for_phones(cache, capfd, storage):
    m = Model()
    model = m.finish(m.conv(m.Relu(m.conv(m.Relu(m.conv(m.input(1, 8, 8, 8), 8, 8, 3)), 8, 8, 3)), 8, 8, 3))
    provider.enable(cache=cache, take_small_parts=True, low_priority=True, input_storage=storage, replay=False)
    onnxruntime.set_default_logger_severity(1)
    compare(onnxruntime.InferenceSession(model.SerializeToString(), recording_options()), model, m.feeds)
    log = capfd.readouterr().err
    assert "low_priority is ignored" in log
    # PoCL refuses images of sub-buffers.
    is_pocl = any(device["is_default"] and "Portable" in device["platform"] for device in halops.devices())
    assert bool(re.search(r"schedule \w+_image", log)) == (storage == "image" and not is_pocl)


def test_a_model_is_split_round_a_node_that_is_refused(provided):
    m = Model()
    x = m.Relu(m.conv(m.input(1, 4, 8, 8), 4, 4, 3))
    # The relu reaches the sum both directly and through the CPU, so the two cannot share a part.
    model = m.finish(m.conv(m.Add(x, refused(m, x)), 4, 4, 3), x)
    with pytest.raises(halops.UnsupportedError, match=f"Det.*{HALOPS}"):
        halops.InferenceSession(model.SerializeToString())
    session = provided(model)
    assert (parts_of(session), left_by(session)) == ([["Add", "Conv", "Unsqueeze"], ["Conv", "Relu"]], ["Det"])
    compare(session, model, m.feeds)


def test_only_parts_that_are_worth_their_copies_are_taken(provided):
    m = Model()
    x = m.conv(m.input(1, 32, 32, 32), 32, 32, 3)
    model = m.finish(m.Relu(m.Det(m.Mul(x, 0.2))), m.Neg(m.input(1 << 20)))
    session = provided(model, optimizes=False, take_small_parts=False)
    assert (parts_of(session), left_by(session)) == ([["Conv", "Mul"]], ["Det", "Neg", "Relu"])
    compare(session, model, m.feeds, 1e-3)


@pytest.mark.parametrize("is_split", [False, True])
def test_dynamic_shapes(provided, is_split):
    m = Model()
    x = m.Relu(m.conv(m.input(1, 4, 4, 4, declared=["n", 4, "side", "side"]), 4, 4, 3))
    rows = m.Concat(m.Slice(m.Shape(x), [0], [1]), [-1], axis=0)
    model = m.finish(m.Reshape(m.Add(x, refused(m, x)) if is_split else x, rows))
    session = provided(model, max_plans=2)
    assert left_by(session) == ["Det"] * is_split
    for shape in (1, 4, 4, 4), (3, 4, 5, 5), (2, 4, 3, 3), (1, 4, 4, 4):
        compare(session, model, {"input0": m.uniform(*shape)})


def test_an_empty_batch(provided):
    m, model = layer(["n", 4, 8, 8])
    assert provided(model).run(None, {"input0": m.uniform(0, 4, 8, 8)})[0].shape == (0, 4, 8, 8)


def test_nodes_are_taken_where_a_guess_for_a_dynamic_axis_cannot_fit(provided):
    m = Model()
    x = m.Relu(m.conv(m.input(1, 4, 8, 8, declared=[1, 4, None, None]), 4, 4, 3))
    model = m.finish(m.Neg(m.Add(x, m.uniform(8, 8))))
    session = provided(model)
    assert left_by(session) == []
    compare(session, model, m.feeds)


def test_a_stale_shape_inside_the_file_does_no_harm(provided):
    m = Model()
    x = m.Det(m.input(3, 2, 2, declared=["n", 2, 2]))
    model = m.finish(m.Neg(x))
    model.graph.value_info.append(helper.make_tensor_value_info(x, TensorProto.FLOAT, [1]))
    session = provided(model)
    assert parts_of(session) == [["Neg"]]
    compare(session, model, m.feeds)


@pytest.mark.parametrize(
    ("make", "left"),
    [
        (lambda m, x: m.Cast(m.Neg(m.Cast(x, to=TensorProto.DOUBLE)), to=TensorProto.FLOAT), ["Cast", "Cast", "Neg"]),
        (lambda m, x: m.Flatten(m.Neg(m.Reshape(x, [1, 1, 1, 1, 2, 2, 3]))), ["Flatten", "Neg", "Reshape"]),
        (lambda m, x: m.Cast(m.NonZero(x), to=TensorProto.FLOAT), ["NonZero"]),
        (lambda m, x: m.Cast(m.Cast(x, to=TensorProto.STRING), to=TensorProto.FLOAT), ["Cast", "Cast"]),
        (lambda m, x: m.SequenceAt(m.SequenceConstruct(x, x), 1), ["SequenceAt", "SequenceConstruct"]),
    ],
    ids=["f64", "seven axes", "a shape from the data", "strings", "a sequence"],
)
def test_what_the_builder_refuses_is_left(provided, make, left):
    m = Model()
    model = m.finish(m.Abs(make(m, m.Relu(m.input(4, 3)))))
    session = provided(model, optimizes=False)
    assert left_by(session) == left and len(parts_of(session)) == 2
    compare(session, model, m.feeds)


def test_a_node_that_nothing_reads_is_left(provided):
    m = Model()
    x = m.Relu(m.input(4, 3))
    m.Neg(m.Neg(x))
    model = m.finish(m.Abs(x))
    session = provided(model, optimizes=False)
    assert left_by(session) == ["Neg"]
    compare(session, model, m.feeds)


def test_quantized_weights_stay_constants_of_a_later_part(provided):
    m = Model()
    weights = m.DequantizeLinear(m.uniform(4, 4, 3, 3, dtype=np.int8), 0.01)
    x = m.Relu(m.input(1, 4, 8, 8))
    model = m.finish(m.Conv(m.Add(x, refused(m, x)), weights, pads=[1] * 4))
    session = provided(model)
    assert parts_of(session) == [["Add", "Conv", "DequantizeLinear", "Unsqueeze"], ["Relu"]]
    compare(session, model, m.feeds)


def test_an_initializer_that_is_also_an_input_can_be_fed(provided):
    m = Model()
    bias = m.constant(m.uniform(3))
    model = m.finish(m.Add(m.input(4, 3), bias))
    model.graph.input.append(helper.make_tensor_value_info(bias, TensorProto.FLOAT, [3]))
    session = provided(model)
    assert left_by(session) == []
    compare(session, model, m.feeds)
    compare(session, model, m.feeds | {bias: m.uniform(3)})


def test_external_weights(cache, tmp_path):
    m, model = layer()
    [wanted] = by_onnx_runtime(model, m.feeds)
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    provider.enable(cache=cache, take_small_parts=True)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx", recording_options())
    (tmp_path / "weights").unlink()
    assert left_by(session) == []
    assert_close(session.run(None, m.feeds)[0], wanted, 1e-5)


def test_each_branch_of_an_if_has_parts_of_its_own(provided):
    m = Model()
    x, test, shift = m.Relu(m.input(4, 3)), m.input(1, dtype=bool), m.constant(m.uniform(3))

    def branch(op):
        output = helper.make_tensor_value_info(op, TensorProto.FLOAT, [4, 3])
        return helper.make_graph([helper.make_node(op, [x, shift], [op])], op, [], [output])

    model = m.finish(m.Neg(m.If(test, then_branch=branch("Add"), else_branch=branch("Mul"))))
    session = provided(model)
    assert (parts_of(session), left_by(session)) == ([["Add"], ["Mul"], ["Neg"], ["Relu"]], ["If"])
    for value in True, False:
        compare(session, model, m.feeds | {test: np.array([value])})


def test_a_loops_body_reads_the_values_and_the_weights_around_it(provided):
    m = Model()
    x, weights = m.Relu(m.input(3, 3)), m.constant(m.uniform(3, 3))
    body = onnx.parser.parse_graph(f"""
        body (int64 turn, bool goes_on, float[3, 3] before) => (bool again, float[3, 3] after) {{
        again = Identity(goes_on)
        product = MatMul(before, {weights})
        after = Add(product, {x})
    }}""")
    model = m.finish(m.Loop(3, "", x, body=body))
    session = provided(model)
    assert ["Gemm"] in parts_of(session)  # ONNX Runtime fuses the two.
    compare(session, model, m.feeds)


def test_a_function_of_the_models_own(provided):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 17, "own" : 1]>
        main (float[3] x) => (float[3] y) { positive = Relu(x) \n y = own.Twice(positive) }
        <domain: "own", opset_import: ["" : 17]>
        Twice (a) => (b) { two = Constant<value_float = 2.0>() \n b = Mul(a, two) }""")
    session = provided(model)
    assert parts_of(session) == [["Mul", "Relu"]]
    assert session.run(None, {"x": np.float32([-1, 1, 2])})[0].tolist() == [0, 2, 4]


def test_random_graphs_are_split_so_that_they_still_run(provided):
    most_parts = 0
    for seed in range(20):
        m = Model(seed=seed)
        values = [m.input(2, 2, 2, 2), m.input(2, 2, 2, 2)]
        for _ in range(16):
            a, b = m.random.choice(values[-6:], 2).tolist()
            # The sum's other side gives the determinants their axes back.
            values.append(m.Max(a, b) if m.random.random() < 0.7 else m.Max(m.Det(a), b))
        read = {name for node in m.nodes for name in node.input}
        model = m.finish(*(name for name in values[2:] if name not in read))
        session = provided(model, optimizes=False)
        assert set(left_by(session)) <= {"Det"}, f"seed {seed}"
        compare(session, model, m.feeds)
        most_parts = max(most_parts, len(parts_of(session)))
    assert most_parts >= 4


def test_threads_share_a_session(provided):
    m, model = layer(["n", 4, 8, 8])
    session = provided(model, max_plans=2)
    feeds = [{"input0": m.uniform(1 + i % 3, 4, 8, 8)} for i in range(48)]
    with ThreadPoolExecutor(4) as pool:
        for feed, [got] in zip(feeds, pool.map(lambda feed: session.run(None, feed), feeds), strict=True):
            assert_close(got, by_onnx_runtime(model, feed)[0], 1e-5)


def test_io_binding_may_write_the_output_over_the_input(provided):
    m, model = layer()
    session, array = provided(model), m.feeds["input0"].copy()
    binding, value = session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy(array)
    binding.bind_ortvalue_input("input0", value)
    binding.bind_ortvalue_output(model.graph.output[0].name, value)
    session.run_with_iobinding(binding)
    assert_close(array, by_onnx_runtime(model, m.feeds)[0], 1e-5)


def test_type_and_keep_f32_reach_the_session(provided):
    m = Model()
    model = m.finish(m.Relu(m.conv(m.input(1, 4, 8, 8), 4, 4, 3, name="layer")))
    [exact], [narrow], [kept] = (
        provided(model, **options).run(None, m.feeds)
        for options in ({}, {"type": "f16"}, {"type": "f16", "keep_f32": ["layer", "of another model"]})
    )
    assert 1e-5 < np.abs(narrow - exact).max() < 1e-2
    assert_close(kept, exact, 1e-6)


def test_the_cache_is_the_folder_that_is_named(provided, tmp_path):
    m = Model()
    provided(m.finish(m.Neg(m.input(3))), cache=tmp_path / "kernels")
    assert any((tmp_path / "kernels").iterdir())


@pytest.mark.parametrize(
    "options",
    [
        {"type": "f8"},
        {"device": 99},
        {"precision": "loose"},
        {"threads": -1},
        {"max_plans": 0},
        {"max_plans": None},
        {"keep_f32": "a,b"},
        {"input_storage": "texture"},
    ],
    ids=str,
)
def test_enable_refuses_a_bad_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        provider.enable(**options)


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("colour", "red", "option colour: there is none"),
        ("type", "f8", "option type: 'f8' is neither"),
        ("threads", "many", "option threads: 'many' is not a whole number"),
        ("specialize", "perhaps", "option specialize"),
        ("device", "99", "device: 99 is not one of"),
        ("tuning", "missing.json", "missing.json"),
    ],
)
def test_the_library_refuses_a_bad_option(name, value, reason):
    provider.enable()
    provider.disable()
    options = onnxruntime.SessionOptions()
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == provider.get_ep_name()]
    options.add_provider_for_devices(devices, {name: value})
    with pytest.raises(Exception, match=reason):
        onnxruntime.InferenceSession(layer()[1].SerializeToString(), options, enable_fallback=False)


def test_a_shape_that_is_refused_only_in_a_run_goes_to_the_cpu_for_that_run(provided, runs_on_cpu):
    m = Model()
    model = m.finish(m.MatMul(m.input(2, 8), m.uniform(8, 8)))
    model.graph.input[0].type.tensor_type.ClearField("shape")
    session = provided(model, type="f16")
    for _ in range(2):
        compare(session, model, {"input0": m.uniform(1, 1, 1, 1, 1, 2, 8)}, 1e-6)
    assert runs_on_cpu() == 1
    # Only halops rounds to f16.
    assert 1e-5 < np.abs(session.run(None, m.feeds)[0] - by_onnx_runtime(model, m.feeds)[0]).max() < 1e-2


def test_a_child_that_inherits_a_session_falls_back_to_the_cpu(tmp_path, cache):
    m = Model()
    onnx.save(m.finish(m.Neg(m.input(2))), tmp_path / "m.onnx")
    program = f"""if True:
        import os, sys, halops.onnxruntime, numpy, onnxruntime
        halops.onnxruntime.enable(cache="{cache}", take_small_parts=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession("m.onnx", options)
        if os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
        print(*session.run(None, dict(input0=numpy.float32([1, 2]))), *session.get_providers())
    """
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True, timeout=120)
    assert "EP_FAIL" in output and output.endswith(f"[-1. -2.] {CPU}\n")


def test_the_cpu_is_given_every_kind_of_attribute_and_constant(provided, runs_on_cpu):
    m = Model()
    x = m.LeakyRelu(m.conv(m.input(1, 4, 5, 5, declared=[1, 4, None, None]), 4, 4, 3), alpha=0.3)
    # Unlike halops, ONNX Runtime takes an image that is smaller than the window.
    x = m.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2])
    x = m.Resize(x, "", [1.0, 1.0, 2.0, 2.0], mode="linear")
    x = m.Add(x, m.ConstantOfShape(m.Shape(x), value=m.tensor(np.float32([0.5]))))
    scales = m.DequantizeLinear(m.uniform(4, 1, dtype=np.int8), 0.01, domain="com.microsoft")
    rows = m.Mul(m.Reshape(x, [-1, 4, 1]), scales)
    weights = m.uniform(1, 2, 1), m.uniform(1, 2, 2)
    y = m.RNN(rows, *weights, hidden_size=2, activations=["Relu"])
    model = m.finish(y, m.ArgMax(rows, axis=1, keepdims=0))
    session = provided(model, optimizes=False)
    assert left_by(session) == []
    feeds = [{"input0": m.uniform(1, 4, side, side)} for side in (2, 2, 5, 2) * 2]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda feed: compare(session, model, feed), feeds))
    assert runs_on_cpu() == 1


def test_a_bad_input_is_an_error_and_the_session_goes_on(provided):
    m, model = layer([1, None, 8, 8])
    session = provided(model)
    session.enable_fallback()
    with pytest.raises(onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument, match="halops: .*Conv"):
        session.run(None, {"input0": m.uniform(1, 5, 8, 8)})
    compare(session, model, m.feeds)
    assert session.get_providers() == [HALOPS, CPU]


@pytest.mark.filterwarnings("ignore:Specified provider 'CUDA")
@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"providers": [(CPU, {"arena_extend_strategy": "kSameAsRequested"})]},
        {"providers": ["CUDAExecutionProvider", CPU], "provider_options": [{"device_id": 0}, {}]},
        {"providers": (CPU, HALOPS)},
    ],
    ids=str,
)
def test_enable_puts_halops_first_and_disable_leaves_no_trace(cache, arguments):
    data, options = layer()[1].SerializeToString(), recording_options()
    provider.enable(cache=cache, take_small_parts=True)
    for _ in range(2):
        session = onnxruntime.InferenceSession(data, options, **arguments)
        assert session.get_providers() == [HALOPS, CPU] and left_by(session) == []
    session.set_providers([CPU])
    assert session.get_providers() == [HALOPS, CPU]
    provider.disable()
    assert onnxruntime.InferenceSession(data, options).get_providers() == [CPU]


def test_options_given_to_halops_in_session_options_win_over_those_of_enable(cache):
    m, model = layer()
    provider.enable(cache=cache, type="f16")
    options = recording_options()
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == HALOPS]
    options.add_provider_for_devices(devices, {"type": "f32", "take_small_parts": "1"})
    with pytest.warns(UserWarning, match="already been configured"):
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    assert left_by(session) == []
    compare(session, model, m.feeds)


def test_a_session_that_halops_cannot_compile_is_made_as_the_program_asked(tmp_path):
    m = Model()
    onnx.save(m.finish(m.Neg(m.input(2))), tmp_path / "m.onnx")
    program = """if True:
        import halops.onnxruntime, numpy, onnxruntime
        halops.onnxruntime.enable(cache=None, take_small_parts=True)
        options = onnxruntime.SessionOptions()
        options.add_provider("CPUExecutionProvider", {})
        session = onnxruntime.InferenceSession("m.onnx", options)
        print(*session.run(None, {"input0": numpy.float32([1, 2])}), *session.get_providers())
    """
    # This flag makes every kernel a syntax error.
    environment = os.environ | {"OCL_ICD_VENDORS": "pocl.icd", "POCL_EXTRA_BUILD_FLAGS": "-Dvoid=+"}
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    assert result.stdout == f"[-1. -2.] {CPU}\n"
    assert "this session is without halops" in result.stderr


@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_session_that_saves_its_model_is_left_alone(tmp_path, caplog, is_compiled):
    options = onnxruntime.SessionOptions()
    if is_compiled:
        options.add_session_config_entry("ep.context_enable", "1")
        options.add_session_config_entry("ep.context_file_path", str(tmp_path / "saved.onnx"))
    else:
        options.optimized_model_filepath = str(tmp_path / "saved.onnx")
    provider.enable(take_small_parts=True)
    assert onnxruntime.InferenceSession(layer()[1].SerializeToString(), options).get_providers() == [CPU]
    # ONNX Runtime writes a compiled model only if some provider has compiled a part.
    assert (is_compiled or (tmp_path / "saved.onnx").exists()) and "cannot save" in caplog.text


def test_without_a_driver_it_says_so_once_and_the_cpu_runs_the_model(tmp_path):
    m = Model()
    onnx.save(m.finish(m.Neg(m.input(2))), tmp_path / "m.onnx")
    program = """if True:
        import halops.onnxruntime, numpy, onnxruntime
        halops.onnxruntime.enable(device=0, take_small_parts=True)
        for _ in range(2):
            print(*onnxruntime.InferenceSession("m.onnx").run(None, {"input0": numpy.float32([1, 2])}))
    """
    environment = os.environ | {"OCL_ICD_VENDORS": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    assert result.stdout == "[-1. -2.]\n" * 2
    assert result.stderr.count("halops: models will run on the CPU") == 1


def test_a_worker_that_is_forked_after_enable_has_halops_and_may_exit_with_its_session(tmp_path, cache):
    m = Model()
    onnx.save(m.finish(m.Neg(m.input(2))), tmp_path / "m.onnx")
    program = f"""if True:
        import os, sys, halops.onnxruntime, numpy, onnxruntime
        halops.onnxruntime.enable(cache="{cache}", take_small_parts=True)
        if os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        session = onnxruntime.InferenceSession("m.onnx", options, enable_fallback=False)
        print(*session.run(None, dict(input0=numpy.float32([1, 2]))))
    """
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "[-1. -2.]\n"


def test_the_manuals_cpp_is_from_the_consumer_that_is_built():
    root = Path(__file__).parents[2]
    section = (root / "docs/onnxruntime.md").read_text().split("## From other languages")[1].split("\n## ")[0]
    [snippet] = [block for block in section.split("\n\n") if block.startswith("    ")]
    assert snippet in (root / "tests/consumers/in_onnxruntime/app.cpp").read_text()
