"""The Python package."""

import os
import pty
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import halops
import numpy as np
import onnxruntime
import pytest
from blocks import build, detector, resnet
from halops._waiting import interruptibly
from models import Model, assert_close


@pytest.fixture(scope="module")
def dynamic():
    m = Model()
    x = m.input(2, 3, 4, name="image", declared=["batch", 3, None])
    return halops.InferenceSession(m.finish(m.Relu(x), m.Neg(x)).SerializeToString())


def test_a_session_takes_the_options_for_phones(tmp_path, caplog):
    model, feeds = build(resnet)
    data = model.SerializeToString()
    session = halops.InferenceSession(data, cache=tmp_path, low_priority=True, input_storage="image", replay=False)
    assert "low_priority is ignored" in caplog.text
    assert_close(session.run(None, feeds)[0], onnxruntime.InferenceSession(data).run(None, feeds)[0], 1e-4)
    with pytest.raises(ValueError, match="input_storage: 'texture' is not one of"):
        halops.InferenceSession(data, input_storage="texture")


def test_a_session_stands_in_for_onnx_runtimes(tmp_path):
    model, feeds = build(detector)
    path = tmp_path / "mödel.onnx"
    path.write_bytes(model.SerializeToString())
    ours, theirs = (
        module.InferenceSession(path, providers=["CPUExecutionProvider"]) for module in (halops, onnxruntime)
    )
    assert [(x.name, x.type, x.shape) for x in ours.get_inputs()] == [
        (x.name, x.type, x.shape) for x in theirs.get_inputs()
    ]
    names = [output.name for output in ours.get_outputs()]
    assert names == [output.name for output in theirs.get_outputs()]
    for wanted in None, [], names[:0:-1]:
        for got, expected in zip(ours.run(wanted, feeds), theirs.run(wanted, feeds), strict=True):
            assert_close(got, expected, 1e-4)


def test_onnx_runtimes_settings_are_accepted_and_outputs_are_as_it_has_them():
    m = Model()
    model, x = m.finish(m.ArgMax(m.input(2, 3, name="x"))), np.float32([[1, 5, 2], [3, 4, 6]])
    model.graph.output[0].ClearField("type")
    options = halops.SessionOptions()
    options.graph_optimization_level = halops.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = halops.InferenceSession(
        model.SerializeToString(), options, halops.get_available_providers(), device=np.int64(0)
    )
    [output] = session.get_outputs()
    assert (output.type, output.shape) == ("tensor(int64)", [1, 3])
    first, second = session.run((output.name for _ in range(2)), {"x": x}, halops.RunOptions())
    assert first.tolist() == second.tolist() == [[1, 0, 1]] and not np.shares_memory(first, second)
    with pytest.raises(TypeError, match="it is a ModelProto"):
        halops.InferenceSession(model)


def test_any_strides_and_byte_order_are_taken(dynamic):
    assert dynamic.get_inputs() == [halops.NodeArg("image", "tensor(float)", ["batch", 3, None])]
    x = np.random.default_rng(1).normal(size=(4, 3, 6)).astype(np.float32)
    x.flags.writeable = False
    views = [
        x,
        x[::-1],
        np.asfortranarray(x),
        x.astype(">f4"),
        x[::2, :, 1::2],
        np.broadcast_to(x[0], x.shape),
        x[:0],
        x.tolist(),
    ]
    results = [dynamic.run(None, {"image": view}) for view in views]
    for view, (positive, negated) in zip(views, results, strict=True):
        np.testing.assert_array_equal(positive, np.maximum(view, 0))
        np.testing.assert_array_equal(negated, np.negative(view))


@pytest.mark.parametrize(
    ("feed", "error", "message"),
    [
        ({"image": np.zeros((1, 3, 4))}, TypeError, "input 'image': it is float64, but float32 is needed"),
        ({"image": None}, TypeError, "input 'image': it is None"),
        ({"image": "text"}, TypeError, "input 'image': it is no array"),
        ({"image": np.zeros((1, 4, 4), np.float32)}, ValueError, "input 'image' is .batch, 3, .., which 1x4x4"),
        ({"image": np.float32(1)}, ValueError, "input 'image'"),
        ({"picture": 0}, ValueError, "input 'picture': the model's inputs are"),
        ({}, ValueError, "input 'image': it is missing"),
    ],
)
def test_a_wrong_input_is_named(dynamic, feed, error, message):
    with pytest.raises(error, match=message):
        dynamic.run(None, feed)


def test_bad_models_and_options_are_named(tmp_path):
    m = Model()
    with pytest.raises(halops.UnsupportedError, match="Det"):
        halops.InferenceSession(m.finish(m.Det(m.input(1, 2, 3, 3))).SerializeToString())
    with pytest.raises(ValueError, match="absent.onnx: No such file"):
        halops.InferenceSession(tmp_path / "absent.onnx")
    model = build(resnet)[0].SerializeToString()
    for name, value in {"type": "f64", "precision": "rough", "device": 99, "keep_f32": ["absent"]}.items():
        with pytest.raises(ValueError, match=name):
            halops.InferenceSession(model, **{name: value})


def test_threads_share_a_session(dynamic):
    def run(i):
        return dynamic.run(None, {"image": np.full((1 + i % 2, 3, 5), i, np.float32)})[1].ravel().tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(40))) == [[-i] * 15 * (1 + i % 2) for i in range(40)]


def test_an_operator_runs_on_arrays():
    random = np.random.default_rng(1)
    x, w, t = (random.normal(size=shape).astype(np.float32) for shape in [(1, 2, 3, 4), (5, 4, 1, 1), (1, 2, 3, 5)])
    problem = "conv h=2 w=3 c=4 out=5 post=add:full"
    assert_close(halops.run(problem, x[..., ::-1], t, weights=w), x[..., ::-1] @ w[:, :, 0, 0].T + t, 1e-5)
    with pytest.raises(ValueError, match=r"operand 1: its shape is \(1, 2, 3, 4\)"):
        halops.run(problem, x, x, weights=w)
    with pytest.raises(ValueError, match="weights: it is missing"):
        halops.run(problem, x, t)
    with pytest.raises(ValueError, match="weight_scales: given"):
        halops.run(problem, x, t, weights=w, weight_scales=w)


def test_a_block_takes_each_layers_weights_by_name():
    x = np.arange(8, dtype=np.float32).reshape(1, 1, 2, 4)
    wide, each, narrow = (np.full(shape, 0.5, np.float32) for shape in [(8, 4, 1, 1), (8, 1, 1, 1), (4, 8, 1, 1)])
    problem = "inverted_residual h=1 w=2 c=4 expanded=8 out=4"
    got = halops.run(problem, x, expand_weights=wide, weights=each, pointwise_weights=narrow)
    assert_close(got, np.broadcast_to(x.sum(axis=3, keepdims=True), x.shape), 1e-5)


def test_explain_bench_and_devices_return_data():
    model, problem = build(resnet)[0].SerializeToString(), "depthwise h=8 c=8 kernel=3"
    assert halops.explain(problem, profile="mali")["storage"] == "texture"
    assert halops.explain(model, type="f16")["launches"][1]["nodes"][-1] == "Relu2"
    [device] = [device for device in halops.devices() if device["is_default"]]
    for row in halops.bench(problem, schedule="general", min_time=0.001), halops.bench(model, min_time=0.001):
        assert row["time_us"] > 0 and row["error"] < 1e-4 and row["device"] == device["name"]


def test_other_threads_run_during_a_compile():
    model, entered, ran = build(resnet)[0].SerializeToString(), threading.Event(), threading.Event()
    native = halops._native
    arguments = halops._settings.context_for(None, None, None), halops._session.read_model(model)
    options = halops._settings.network_options(None, [], "exact", specialize=True)
    session = native.create_session(*arguments, options, True)
    reports = []

    def compile():
        entered.set()
        session.prepare(lambda *_: reports.append(ran.is_set()))

    # With no switching by time, this thread gets a turn only if the other releases the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=compile)
    thread.start()
    entered.wait()
    ran.set()
    thread.join()
    sys.setswitchinterval(interval)
    assert reports[-1]


def test_timing_ends_when_its_report_raises():
    native, context = halops._native, halops._settings.context_for(None, None, None)
    with pytest.raises(ZeroDivisionError):
        native.bench_operator(
            context, "post_ops h=1 c=4", native.Options("", False, False), 3600, False, lambda *_: 1 / 0
        )


def test_what_the_work_raises_is_passed_on():
    with pytest.raises(ZeroDivisionError):
        interruptibly(lambda _: 1 / 0)


def test_a_long_compile_shows_progress_on_a_terminal_and_ctrl_c_ends_it(tmp_path):
    m = Model()
    x = m.input(1, 4, 400, 400)
    for _ in range(199):
        x = m.conv(x, 4, 4, 3, pad=0)
    (tmp_path / "m.onnx").write_bytes(m.finish(x).SerializeToString())
    script = "import halops; halops.InferenceSession('m.onnx', specialize=True); print('finished')"
    ours, theirs = pty.openpty()
    child = subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=theirs, stderr=theirs)
    os.close(theirs)
    assert b"halops: compiled" in os.read(ours, 1000)
    child.send_signal(signal.SIGINT)
    assert child.wait() == -signal.SIGINT
    assert b"KeyboardInterrupt" in os.read(ours, 100_000)


FORKS = """
import multiprocessing, sys
import halops, numpy as np

session = halops.InferenceSession(sys.argv[1])
feeds = {"x": np.ones(4, np.float32)}

def attempt(which):
    try:
        [lambda: session.run(None, feeds), lambda: halops.InferenceSession(sys.argv[1]), halops.devices][which]()
    except RuntimeError as error:
        return str(error)

session.run(None, feeds)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map(attempt, range(3)), sep="\\n")
print(session.run(None, feeds)[0].tolist())
"""


def test_a_forked_child_is_told_to_spawn(tmp_path):
    m = Model()
    (tmp_path / "m.onnx").write_bytes(m.finish(m.Neg(m.input(4, name="x"))).SerializeToString())
    on_pocl = {name: value for name, value in os.environ.items() if name != "OCL_ICD_VENDORS"}
    line = [sys.executable, "-c", FORKS, tmp_path / "m.onnx"]
    *children, parent = subprocess.check_output(line, env=on_pocl, text=True, timeout=300).splitlines()
    assert len(children) == 3 and all("spawn" in message for message in children)
    assert parent == str([-1.0] * 4)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    m = Model()
    (tmp_path / "m.onnx").write_bytes(m.finish(m.Neg(m.input(4))).SerializeToString())
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path / "elsewhere")
    halops.InferenceSession("~/m.onnx", cache="~/kernels")
    assert list((tmp_path / "kernels").iterdir()) and not list((tmp_path / "elsewhere").iterdir())


def test_bool_goes_in_and_comes_out():
    m = Model()
    session = halops.InferenceSession(m.finish(m.Not(m.input(3, name="x", dtype=bool))).SerializeToString())
    assert session.get_inputs()[0].type == "tensor(bool)"
    assert_close(session.run(None, {"x": np.array([True, False, True])})[0], np.array([False, True, False]), 0)


def test_a_mapped_file_may_be_removed_or_replaced_but_an_overwritten_one_is_an_error(tmp_path):
    def save(path, length):
        m = Model()
        x = m.input(1, length, name="x", declared=[None, length])
        path.write_bytes(m.finish(m.Add(x, np.arange(length, dtype=np.float32))).SerializeToString())

    paths = [tmp_path / name for name in ("removed", "replaced", "overwritten")]
    for path in paths:
        save(path, 5000)
    sessions = [halops.InferenceSession(path) for path in paths]
    paths[0].unlink()
    save(tmp_path / "new", 2)
    (tmp_path / "new").replace(paths[1])
    save(paths[2], 2)
    feeds = {"x": np.ones((2, 5000), np.float32)}
    for session in sessions[:2]:
        assert session.run(None, feeds)[0][1, -1] == 5000
    with pytest.raises(ValueError, match="was overwritten while its weights were in use"):
        sessions[2].run(None, feeds)
