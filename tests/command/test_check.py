"""What `halops check` says of a model."""

import re
import subprocess

import numpy as np
import pytest
from models import Model
from onnx import TensorProto


def pasted(output):
    """The last line's words, as a shell reads them."""
    line = output.splitlines()[-1]
    return subprocess.check_output(["bash", "-c", f"printf '%s\\0' {line}"], text=True).split("\0")[:-1]


@pytest.mark.parametrize("name", ["wide", "it's $(wide) \\", "-wide", "wide's\n\x1b[2J\\"])
def test_it_names_a_node_that_overflows_f16_and_ends_with_the_cure(command, name):
    m = Model()
    x = m.input(1, 8, 6, 6)
    m.feeds[x][:] = 200
    for _ in range(3):
        x = m.Relu(m.Conv(x, np.eye(8, dtype=np.float32).reshape(8, 8, 1, 1)))
    x = m.Conv(x, np.full((8, 1, 3, 3), 50, np.float32), group=8, pads=[1] * 4, name=name)
    model = m.finish(m.conv(m.Conv(x, np.full((8, 8, 1, 1), 1 / 1024, np.float32)), 8, 8))
    arguments = [*command.save(m.feeds), "--type", "f16"]
    output = command("check", model, *arguments, status=1)
    assert re.search("node '.*wide.*' overflows f16: its values reach 90000", output) and "\x1b" not in output
    assert pasted(output) in (["--keep-f32", name], [f"--keep-f32={name}"])
    assert "1 passed" in command("check", model, *arguments, *pasted(output))
    assert "1 passed" in command("check", model, "--type", "f16")
    assert "no node that computes is named wid" in command.refusal(model, "--keep-f32", "wid")


def test_the_cure_is_not_always_the_first_node_that_is_off(command):
    m = Model()
    x = m.conv(m.Relu(m.conv(m.input(1, 4, 4, 4), 4, 4)), 4, 4, name="source")
    x = m.MaxPool(m.Add(x, m.uniform(4, 4, low=2000, high=2001), name="large"), kernel_shape=[2, 2])
    model = m.finish(m.Tanh(m.Sub(x, m.ReduceMean(x), name="cancels")))
    output = command("check", model, "--type", "f16", status=1)
    assert "node 'cancels' is the first that is off" in output
    assert pasted(output) == ["--keep-f32", "source"]
    command.compare(model, m.feeds, "--type", "f16", *pasted(output), bound=2e-2)


def test_it_gives_each_outputs_own_error(command):
    m = Model()
    x = m.input(1, 4, 4, 4)
    outputs = m.Neg(x), m.conv(x, 4, 4)
    errors = dict(re.findall(r"output '(\w+)'  error (\S+)", command("check", m.finish(*outputs), "--type", "f16")))
    assert float(errors[outputs[0]]) == 0 and 1e-5 < float(errors[outputs[1]]) < 2e-2


def test_a_model_that_magnifies_its_inputs_last_bit_is_ill_conditioned(command):
    m = Model()
    x = m.input(1, 64, 4, 4)
    m.feeds[x] += 1e4
    weights = m.uniform(4, 32, 1, 1)
    model = m.finish(m.Conv(x, np.concatenate([weights, -weights], axis=1)))
    output = command("check", model, *command.save(m.feeds))
    assert "ill-conditioned  m.onnx" in output and output.endswith("0 passed, 0 failed, 1 ill-conditioned\n")


def test_an_error_that_the_input_does_not_explain_fails(command):
    """The terms that cancel come from a constant, so the input's last bit moves nothing."""
    m = Model()
    x = m.Concat(m.input(1, 4, 4, 4), m.uniform(1, 64, 4, 4) + 1e5, axis=1)
    weights = m.uniform(4, 32, 1, 1)
    model = m.finish(m.Conv(x, np.concatenate([m.uniform(4, 4, 1, 1), weights, -weights], axis=1)))
    assert "FAIL" in command("check", model, status=1)


@pytest.mark.parametrize("edge", [0.0, 1.0, -1.0])
def test_its_seeded_data_has_exact_edges_and_stays_within_them(command, edge):
    """Each output is NaN, which `check` refuses to pass, unless the data is as it should be."""
    m = Model()
    x = m.input(40)
    reaches = m.Sqrt(m.Neg(m.ReduceMin(m.Abs(m.Sub(x, edge)))))
    stays_within = m.Sqrt(m.Sub(1.0, m.ReduceMax(m.Abs(x))))
    assert "1 passed" in command("check", m.finish(reaches, stays_within))


def test_it_does_not_pass_what_it_could_not_compare(command):
    m = Model()
    assert "all NaN in the reference" in command("check", m.finish(m.Softmax(m.Log(m.input(2, 64)))), status=1)


@pytest.mark.parametrize("options", [[], ["--type", "f16"], ["--type", "f32"], ["--keep-f32", "narrow"]], ids=str)
def test_the_reference_rounds_where_the_model_casts_to_f16(command, options):
    m = Model()
    x = m.input(4, 64)
    m.feeds[x] *= 1000
    remainder = m.Sub(x, m.Cast(m.Cast(x, to=TensorProto.FLOAT16, name="narrow"), to=TensorProto.FLOAT))
    assert "1 passed" in command("check", m.finish(remainder), *command.save(m.feeds), *options)
