"""The command lines of release 1.0.0. When a test here fails, change the program and leave the test as it is."""

import csv
import json
import re

import numpy as np
import pytest

SHARED = "--file --list --tuning --cache --verbose --device --schedule --specialize --storage"
FLAGS = {
    "halops": "--version",
    "halops devices": "",
    "halops check": f"{SHARED} --seed",
    "halops bench": f"{SHARED} --format --min-time --unfused",
    "halops explain": f"{SHARED} --source",
    "halops tune": f"{SHARED} --seconds --output",
    "halops run": f"{SHARED} --input --weights --bias --weight-scales --pointwise-weights --pointwise-bias "
    "--operand --output",
    "mobilenet_v2": "--batch --type --weights --photo --labels --device --tuning --cache --threads --verbose "
    "--specialize",
    "halops_clblast": "--device",
}
LISTS = (
    "all awkward convnext_t efficientnet_b0 fc_weights headline mobilenet_v2 nchw post_ops quantized resnet50 separable"
)
COLUMNS = "problem schedule time_us gb_per_s gflop_per_s roofline_percent error storage default"
TINY = "post_ops h=1 c=3 post=relu"


@pytest.mark.parametrize("command", FLAGS)
def test_help_has_every_flag(halops, command):
    program, *words = command.split()
    try:
        text = halops(*words, "--help", program=program)
    except FileNotFoundError:
        if program != "halops_clblast":
            raise
        pytest.skip("halops_clblast is built only where CLBlast is installed")
    assert {"-h", "--help", *FLAGS[command].split()} <= set(re.findall(r"-[-\w]+", text))


def test_version_devices_and_bad_input(halops):
    assert re.fullmatch(r"1\.\d+\.\d+\n", halops("--version"))
    assert halops("devices").startswith("0: ")
    assert "nonsense" in halops("check", "nonsense", status=2)


@pytest.mark.parametrize("name", LISTS.split())
def test_list(halops, name):
    # A list's name is checked before the missing flag is, so no problem of the list has to run.
    assert "--output" in halops("tune", "--list", name, status=2)


def test_an_unknown_list_is_noticed_before_a_missing_flag(halops):
    assert "nonsense" in halops("tune", "--list", "nonsense", status=2)


@pytest.mark.parametrize("storage", ["auto", "buffer", "texture"])
def test_explain_with_storage(halops, storage):
    if storage == "texture" and "no images" in halops("devices"):
        pytest.skip("a device lacks images")
    text = halops("explain", "depthwise h=8 c=8 kernel=3", "--storage", storage)
    assert re.search("weights: " + ("(buffer|texture)" if storage == "auto" else storage), text)


def test_tune_then_check_and_explain(halops, tmp_path):
    (tmp_path / "problems.txt").write_text(f"# A comment.\n{TINY} name=tiny\n")
    shared = ["--file", "problems.txt", "--device", "0", "--cache", "cache", "--specialize", "--verbose"]
    halops("tune", *shared, "--seconds", "1", "--output", "tuned.json")
    assert len(json.loads((tmp_path / "tuned.json").read_text())["entries"]) == 1
    assert " 0 failed" in halops("check", *shared, "--tuning", "tuned.json", "--seed", "7", "--schedule", "all")
    assert "__kernel" in halops("explain", *shared, "--schedule", "general", "--source")
    assert any((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("form", ["table", "markdown", "csv", "json"])
def test_bench_columns(halops, form):
    lines = halops("bench", TINY, "--min-time", "0.001", "--unfused", "--format", form).splitlines()
    expected = COLUMNS.split()
    if form == "json":
        assert {*expected, "device"} <= set(json.loads("".join(lines))[0])
    elif form == "csv":
        assert next(csv.reader(lines))[: len(expected) + 1] == [*expected, "device"]
    else:
        header = next(line for line in lines if "time_us" in line)
        assert header.replace("|", " ").split()[: len(expected)] == expected


def run(halops, folder, problem, arrays):
    flags = []
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
        flags += [f"--{name}", f"{name}.npy"]
    halops("run", problem, *flags, "--output", "output.npy")
    return np.load(folder / "output.npy").tolist()


def test_run_separable(halops, tmp_path):
    tensors = {"input": 2, "weights": 3, "pointwise-weights": 10, "operand": 100}
    arrays = {name: np.full((1, 1, 1, 1), value, np.float32) for name, value in tensors.items()}
    arrays |= {"bias": np.float32([1]), "pointwise-bias": np.float32([5])}
    assert run(halops, tmp_path, "separable h=1 c=1 out=1 post=add:full", arrays) == [[[[175]]]]


def test_run_with_weight_scales(halops, tmp_path):
    arrays = {"input": np.int8([[[[4]]]]), "weights": np.int8([[[[6]]]]), "weight-scales": np.float32([0.5])}
    assert run(halops, tmp_path, "conv h=1 c=1 out=1 type=s8 w_q=per_channel", arrays) == [[[[12]]]]


@pytest.mark.parametrize(
    "arguments",
    [
        "depthwise type=f16 storage=texture kernel=3 stride=2 channels=4 rows=2 row_by_row=true aligned_input=true",
        "conv type=f32 layout=nchw storage=buffer channels=4 compensated=true",
        "separable channels=4 columns=4 threads=2 pixel_threads=4 slices=2 depth=8 patch_columns=2 patch_rows=2 "
        "local=true aligned_input=true aligned_output=true",
        "post_ops layout=nhwc",
        "pack_weights type=u8",
        "fc_weights type=u16",
        "fc_weights type=u32",
        "fc_weights type=u64",
    ],
)
def test_generator(halops, tmp_path, arguments):
    output = ["-f", "mine", "-e", "object", "-o", ".", "target=arm-64-android"]
    halops("-g", *arguments.split(), *output, program="halops_generator")
    assert b"mine_argv" in (tmp_path / "mine.o").read_bytes()
