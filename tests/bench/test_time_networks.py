"""The step `models` of scripts/benchmark, with stand-ins for the command and for the peer."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Each stand-in notes what it is asked in the file $CALLS, and fails or hangs if $FAIL or $HANG matches that.
STAND_IN = f"""#!{sys.executable}
import os, re, sys, time
def note(what):
    print(what, file=open(os.environ["CALLS"], "a"), flush=True)
    if re.search(os.environ.get("FAIL", "^$"), what): sys.exit("told to fail")
    if re.search(os.environ.get("HANG", "^$"), what): time.sleep(100)
"""
HALOPS = """
words = [os.path.basename(word) for word in sys.argv[2:] if not word.startswith(("--cache", "--format", "--min-time"))]
note(("prepare " if any("--min-time" in word for word in sys.argv) else "time ") + " ".join(words))
print("problem,time_us,error,device")
print("m", 80 if "--specialize" in words else 100, "" if "--no-check" in words else 0.001, "toy", sep=",")
"""
PEER = """
note("prepare peer " + " ".join(sys.argv[1:]))
print("ready", flush=True)
for _ in sys.stdin:
    note("time peer " + " ".join(sys.argv[1:]))
    print("150,toy", flush=True)
"""


class Bench:
    """A copy of the scripts. Its `python3` claims to have CUDA."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("scripts", "bench"):
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("times"))
        python = f'#!/bin/sh\n[ "$1" = -c ] || exec "{sys.executable}" "$@"\n'
        (folder / "bin").mkdir()
        programs = {"bin/halops": STAND_IN + HALOPS, "bench/torch_compile.py": STAND_IN + PEER, "bin/python3": python}
        for name, text in programs.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)
        for name in ("minilm_l6", "whisper_tiny_encoder"):
            (folder / f"{name}.onnx").touch()

    def run(self, status=0, **variables):
        own = {"HALOPS_BIN": "bin", "EXPORTS": ".", "NETWORKS": "minilm", "TYPES": "f16"}
        own |= {"CALLS": str(self.folder / "calls"), "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}
        command = ["scripts/benchmark", "out", "models"]
        result = subprocess.run(
            command, cwd=self.folder, env=os.environ | own | variables, capture_output=True, text=True
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def rows(self, name):
        return [",".join(row) for row in csv.reader((self.folder / f"out/{name}.csv").read_text().splitlines())][1:]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_all_is_prepared_before_anything_is_timed_and_the_default_has_no_options(bench):
    bench.run()
    one, many = (f"minilm_l6.onnx --shape={n}x128 --shape={n}x128 --type=f16" for n in (1, 32))
    assert bench.calls()[6:] == [
        f"time {one} --no-check",
        "time peer minilm_l6 f16 1",
        f"time {many} --no-check",
        "time peer minilm_l6 f16 32",
        f"time {one} --specialize --precision fast --no-check",
        f"time {many} --specialize --precision fast --no-check",
    ]
    assert {f"prepare {one}", f"prepare {one} --specialize --precision fast"} < set(bench.calls()[:6])
    assert bench.rows("models") == [
        "minilm_l6 f16 1,,100,0.001,toy",
        "minilm_l6 f16 32,,100,,toy",
        "minilm_l6 f16 1,--specialize --precision fast,80,0.001,toy",
        "minilm_l6 f16 32,--specialize --precision fast,80,,toy",
    ]
    assert bench.rows("torch_compile") == ["minilm_l6 f16 1,150,toy", "minilm_l6 f16 32,150,toy"]


def test_a_run_replaces_only_the_rows_that_it_measures(bench):
    bench.run(FIGURES="default")
    bench.run(FIGURES="specialized", NETWORKS="whisper", TYPES="f32")
    bench.run(FIGURES="default")
    assert [row.split(",")[:2] for row in bench.rows("models")] == [
        ["minilm_l6 f16 1", ""],
        ["minilm_l6 f16 32", ""],
        ["whisper_tiny_encoder f32 1", "--specialize"],
        ["whisper_tiny_encoder f32 8", "--specialize"],
    ]


def test_a_failed_check_removes_the_rows_of_both_batches(bench):
    bench.run()
    assert "told to fail" in bench.run(status=1, FAIL="^prepare.*=1x128 --type=f16$")
    assert [row.split(",")[1] for row in bench.rows("models")] == ["--specialize --precision fast"] * 2


@pytest.mark.parametrize(
    "trouble", [{"FAIL": "prepare peer.* 1$"}, {"FAIL": "time peer.* 1$"}, {"HANG": "peer.* 1$", "PATIENCE": "5"}]
)
def test_the_rest_is_timed_when_a_peer_fails_or_is_late(bench, trouble):
    assert "No figures for: minilm_l6 f16 1, peer" in bench.run(status=1, **trouble)
    assert bench.rows("torch_compile") == ["minilm_l6 f16 32,150,toy"]
    assert len(bench.rows("models")) == 4


def test_families_are_prepared_together_and_each_network_gets_only_its_own_figures(bench):
    for name in ("googlenet", "yolov8n", "yolov8n_8bit"):
        (bench.folder / f"{name}.onnx").touch()
    bench.run(NETWORKS="googlenet|yolov8n", TYPES="f16 f32", TOGETHER="1")
    assert [call.split()[0] for call in bench.calls()] == ["prepare"] * 12 + ["time"] * 12
    assert bench.rows("torch_compile") == ["googlenet f16 1,150,toy", "googlenet f16 32,150,toy"]
    quantized = [row for row in bench.rows("models") if "8bit" in row]
    assert quantized == ["yolov8n_8bit f16 1,,100,0.001,toy", "yolov8n_8bit f16 16,,100,,toy"]


def test_a_network_is_exported_once_and_before_it_is_quantized(bench):
    for name in ("torch_networks", "quantize"):
        writes = f'note("{name} " + sys.argv[1]); open("{{2}}/{{1}}.onnx".format(*sys.argv), "w")'
        (bench.folder / f"bench/{name}.py").write_text(STAND_IN + writes)
    for package in ("onnxscript", "torchvision", "ultralytics", "onnxruntime"):
        (bench.folder / f"bench/{package}.py").touch()
    bench.run(NETWORKS="yolov8n", FIGURES="default", TOGETHER="1")
    exports = [call for call in bench.calls() if not call.startswith(("prepare", "time"))]
    assert exports == ["torch_networks yolov8n", "quantize yolov8n_8bit"]


@pytest.mark.parametrize("choice", [{"NETWORKS": "alexnet"}, {"NETWORKS": "("}, {"TYPES": "f64"}, {"FIGURES": "best"}])
def test_a_bad_choice_is_named(bench, choice):
    assert f"'{next(iter(choice.values()))}'" in bench.run(status=2, **choice)
