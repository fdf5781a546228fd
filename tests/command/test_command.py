"""The halops command, as a user types it."""

import csv
import io
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import BIN

ON_POCL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors"}
SMALL = "depthwise h=5 c=4 kernel=3 pad=1"
BLOCK = "separable h=5 c=4 out=8 kernel=3 pad=1"
PROFILES = ["nvidia", "mali", "adreno", "powervr", "intel", "amd", "gpu", "cpu"]
CLEAN = f"# two layers\n{SMALL}\n\nconv h=3 c=4 out=4 post=relu  # the second\n"


def test_devices_marks_one_default(halops):
    listing = halops("devices")
    assert listing.count("(default)") == 1
    profiles = re.findall(r"; profile (.*)", listing)
    assert profiles and set(profiles) <= set(PROFILES)


def test_operators_lists_types_and_keys_without_a_platform(halops, tmp_path):
    listing = halops("operators", env={"OCL_ICD_VENDORS": str(tmp_path)})
    assert {"depthwise", "conv", "separable", "post_ops", "fc_weights"} <= set(listing.splitlines())
    for line in "types: f32 f16 u8 s8", "h=<extent> (required)", "kernel=<size>", "layout=<word> nhwc nchw":
        assert f"\n  {line}\n" in listing


def test_no_platform_gives_advice(halops, tmp_path):
    assert "install your GPU's OpenCL driver" in halops("devices", status=1, env={"OCL_ICD_VENDORS": str(tmp_path)})


def test_check_takes_quoted_and_unquoted_problems(halops):
    assert halops("check", SMALL, *SMALL.split(), *SMALL.split()).endswith("3 passed, 0 failed\n")


def test_explain_prints_the_source_and_exits_cleanly_with_a_cold_driver(halops, tmp_path):
    source = halops("explain", "--source", f"{SMALL} post=relu6", env={**ON_POCL, "POCL_CACHE_DIR": str(tmp_path)})
    assert "__kernel void depthwise_3x3_relu6(" in source


def test_explain_and_schedule_all_agree(halops):
    problem = "depthwise h=4 c=3 kernel=2"
    explanation = halops("explain", problem)
    assert "weights: buffer" in explanation
    assert "weights: texture" in halops("explain", SMALL, "--storage", "texture")
    assert "declined: takes only kernel 3" in explanation
    applicable = explanation.count(": chosen") + explanation.count(": lost")
    assert applicable >= 2
    assert halops("check", "--schedule", "all", problem).endswith(f"{applicable} passed, 0 failed\n")


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.upper().replace(" ", "\t").encode(),
        CLEAN.replace(" ", "\u00a0").rstrip().encode(),
    ],
)
def test_a_problem_file_reads_however_it_was_saved(halops, tmp_path, saved):
    (tmp_path / "clean.txt").write_text(CLEAN)
    (tmp_path / "saved.txt").write_bytes(saved)
    assert halops("explain", "--file", "saved.txt") == halops("explain", "--file", "clean.txt")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{SMALL}\n\ndepthwise h=5 c=x\n".encode(), "p.txt:3: c: 'x' is not a whole number"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (b"# nothing\n", "no problem given"),
    ],
)
def test_a_bad_problem_file_names_the_cause(halops, tmp_path, content, message):
    (tmp_path / "p.txt").write_bytes(content)
    assert message in halops("check", "--file", "p.txt", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "--file", "absent.txt"], "absent.txt: No such file"),
        (["check", SMALL, "--device", "99"], "--device: 99"),
        (["check", SMALL, "--device", "-1"], "-1 not in range 0 to 999"),
        (["check", SMALL, "--schedule", "best"], "schedule: best is none of"),
        (["explain", SMALL, "--schedule", "all"], "only check and bench take `all`"),
        (["explain", SMALL, "--schedule", "best"], f"{SMALL}: schedule: best"),
        (["check", SMALL, "conv h=3 c=4"], "conv h=3 c=4: out: it is missing"),
        (["explain", SMALL, "--as", "abacus"], "abacus not in"),
        (["chekc", SMALL], "chekc"),
        (["bench", SMALL, "--min-time", "nan"], "--min-time"),
        (["bench", SMALL, "--format", "xml"], "xml"),
        (["check", "depthwise h=32768 c=2"], "8.0 GiB is over the limit of 2 GiB"),
    ],
)
def test_bad_input_exits_with_2(halops, arguments, message):
    assert message in halops(*arguments, status=2)


def test_tune_writes_a_file_that_explain_follows(halops, tmp_path):
    problem = "depthwise h=4 c=3 kernel=2"
    assert "[1/1]" in halops("tune", problem, "--output", "t.json")
    (entry,) = json.loads((tmp_path / "t.json").read_text())["entries"]
    assert f"{entry['schedule']}: chosen: named by the tuning" in halops("explain", problem, "--tuning", "t.json")
    (tmp_path / "t.json").chmod(0o600)
    resumed = halops("tune", problem, problem, "--output", "t.json")
    assert "[1/" not in resumed and resumed.splitlines()[-1].startswith("saved ")
    assert "[1/1]" in halops("tune", problem, problem, "--output", "t.json", "--again")
    assert (tmp_path / "t.json").stat().st_mode & 0o7777 == 0o600
    assert "absent.json: No such file" in halops("explain", problem, "--tuning", "absent.json", status=2)


def test_tune_leaves_a_file_that_is_not_its_own(halops, tmp_path):
    (tmp_path / "notes.txt").write_text("precious")
    assert "line 1" in halops("tune", SMALL, "--output", "notes.txt", status=2)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def test_every_built_in_list_is_legal(halops):
    assert halops("explain", "--list", "all").count("problem: ") > 200


def test_bench_times_a_chain_unfused(halops):
    rows = json.loads(halops("bench", f"{SMALL} post=add:full,relu", SMALL, "--unfused", "--format", "json"))
    assert [row["schedule"].endswith("+post_ops") for row in rows] == [False, True, False]
    assert all(row["time_us"] > 0 for row in rows)


def test_bench_keeps_order_and_text_in_every_format(halops):
    problems = ['conv name=a,"b"|<i>_x_ h=3 c=4 out=4 pad=0,1,0,1', SMALL]

    def bench(format):
        return halops("bench", *problems, "--min-time", "0.001", "--format", format)

    for rows in list(csv.DictReader(io.StringIO(bench("csv")))), json.loads(bench("json")):
        assert [row["problem"] for row in rows] == problems
        assert all(float(row["time_us"]) > 0 and row["schedule"] and row["device"] for row in rows)
    assert r'name=a,"b"\|\<i\>\_x\_ h=3' in bench("markdown")
    assert problems[0] in bench("table")


def test_processes_share_a_cache_folder(halops, tmp_path):
    arguments = ["check", "depthwise h=3 c=2 kernel=2", "--cache", "shared"]
    with ThreadPoolExecutor() as pool:
        for output in pool.map(lambda _: halops(*arguments), range(3)):
            assert output.endswith("1 passed, 0 failed\n")
    entries = {path: path.stat().st_ino for path in (tmp_path / "shared").iterdir()}
    assert [path.suffix for path in entries] == [".halops"] * 2
    assert halops(*arguments).endswith("1 passed, 0 failed\n")
    assert entries == {path: path.stat().st_ino for path in (tmp_path / "shared").iterdir()}


def test_every_operator_runs_in_work_groups_of_16_items(halops):
    small = {**ON_POCL, "POCL_MAX_WORK_GROUP_SIZE": "16"}
    problems = [
        "depthwise h=3 c=4 kernel=3",
        "conv h=3 c=4 out=4 kernel=3",
        "conv h=3 c=16 out=4 kernel=3 type=u8",
        "separable h=3 c=4 out=4 kernel=3",
        "post_ops h=2 c=4 post=relu",
        "fc_weights c=4 h=2 out=4",
        "pool kind=max h=3 c=4 kernel=2",
    ]
    assert "128 work items are over the device's limit of 16" in halops("explain", *problems, env=small)
    assert halops("check", *problems, env=small).endswith("7 passed, 0 failed\n")


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("depthwise h=8 c=4 name=block#2 kernel=3", "depthwise h=8 c=4 name=block#2 kernel=3"),
        ("depthwise h=8 c=4 NAME=#2 kernel=3 # stride=2", "depthwise h=8 c=4 name=#2 kernel=3"),
        ("depthwise h=8 c=4 kernel=3#note stride=2", "depthwise h=8 c=4 kernel=3"),
        ("depthwise h=8 c=4\t#name=a kernel=3", "depthwise h=8 c=4"),
    ],
)
def test_a_hash_starts_a_comment_except_in_a_label(halops, tmp_path, line, meant):
    (tmp_path / "p.txt").write_text(line)
    assert halops("explain", "--file", "p.txt") == halops("explain", meant)


@pytest.mark.parametrize("profile", PROFILES)
def test_explain_as_a_profile_needs_no_platform(halops, tmp_path, profile):
    text = halops("explain", f"{SMALL} post=relu6", "--as", profile, "--source", env={"OCL_ICD_VENDORS": str(tmp_path)})
    assert f"\nprofile: {profile}\n" in text
    assert "__kernel void depthwise_3x3_relu6(" in text


@pytest.mark.parametrize("profile", ["nvidia", "mali"])
def test_check_and_bench_run_what_a_profile_would_choose(halops, profile):
    arguments = ["conv h=14 c=32 out=32", "--as", profile]
    (choice,) = json.loads(halops("explain", *arguments, "--format", "json"))
    assert f"[{choice['schedule']}]" in halops("check", *arguments)
    (row,) = json.loads(halops("bench", *arguments, "--min-time", "0.001", "--format", "json"))
    assert (row["schedule"], row["default"]) == (choice["schedule"], True)


def test_explain_gives_each_launch_as_text_and_as_json(halops):
    arguments = ["explain", BLOCK, "--schedule", "two_launches"]
    assert re.search(r"launches:\n  1\. depthwise .* us\n  2\. conv .* us\nschedules:", halops(*arguments))
    (record,) = json.loads(halops(*arguments, "--format", "json"))
    assert list(record) == ["problem", "schedule", "kernel_name", "storage", "storage_reason", "candidates"]
    assert (record["problem"], record["schedule"]) == (BLOCK, "two_launches")
    assert all(candidate["applicable"] == bool(candidate["launches"]) for candidate in record["candidates"])
    (chosen,) = (candidate for candidate in record["candidates"] if candidate["schedule"] == "two_launches")
    assert list(chosen) == ["schedule", "storage", "applicable", "verdict", "launches"]
    assert [launch["problem"].split()[0] for launch in chosen["launches"]] == ["depthwise", "conv"]
    for launch in chosen["launches"]:
        assert list(launch) == ["kernel_name", "schedule", "problem", "family", "estimate_us", "terms"]
        assert launch["estimate_us"] > 0 and max(launch["terms"].values()) > 0


def test_an_8_bit_tail_is_priced_by_its_length(halops):
    def requantized(tail):
        layer = f"conv n=8 h=14 c=64 out=64 type=s8 in_q=0.1:0 w_q=0.1:0 out_q=0.1:0 {tail}"
        (record,) = json.loads(halops("explain", layer, "--as", "nvidia", "--format", "json"))
        (tile,) = (one for one in record["candidates"] if one["schedule"] == "matrix_32x32")
        return tile["launches"][0]["terms"]["issue.requantized"]

    short, long = (f"tail={steps};write(s8:0.01:0)" for steps in ("sigmoid(x0)", "sigmoid(x0);mul(x0,v0)"))
    assert 0 < requantized("") == requantized("post=relu") < requantized(short) < requantized(long)


def test_bench_profile_adds_a_row_for_each_launch(halops):
    arguments = ["bench", BLOCK, "--schedule", "two_launches", "--profile", "--min-time", "0.001", "--format", "json"]
    rows = json.loads(halops(*arguments))
    assert [row["problem"].split()[0] for row in rows] == ["separable", "depthwise", "conv"]
    assert [row["schedule"].split(":")[0] for row in rows] == ["two_launches", "two_launches/1", "two_launches/2"]
    assert all(row["time_us"] > 0 and row["gflop_per_s"] > 0 for row in rows)


@pytest.fixture
def kernel_limit(tmp_path):
    """The environment for a driver whose compiled kernels take fewer work items than its device does."""

    def environment(items):
        source = f"""
            #define _GNU_SOURCE
            #define CL_TARGET_OPENCL_VERSION 120
            #include <CL/cl.h>
            #include <dlfcn.h>
            cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint what, size_t size,
                                            void* value, size_t* used) {{
                __typeof__(clGetKernelWorkGroupInfo)* real = dlsym(RTLD_NEXT, "clGetKernelWorkGroupInfo");
                const cl_int code = real(kernel, device, what, size, value, used);
                if (what == CL_KERNEL_WORK_GROUP_SIZE && value) *(size_t*)value = {items};
                return code;
            }}"""
        library = tmp_path / f"limit{items}.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True)
        return {"LD_PRELOAD": str(library)}

    return environment


def test_a_schedule_over_the_drivers_limit_is_declined(halops, kernel_limit):
    arguments, limited = ["depthwise h=4 c=3 kernel=2", "--schedule", "all"], kernel_limit(64)
    report = halops("check", *arguments, env=limited)
    declined = re.findall(r"^declined .*\[(.*)\].*compiled kernel's limit of 64", report, re.MULTILINE)
    passed = re.findall(r"^ok .*\[(.*)\]", report, re.MULTILINE)
    assert declined and passed
    assert report.endswith(f"{len(passed)} passed, 0 failed, {len(declined)} declined\n")

    timing = ["--min-time", "0.001", "--format", "json"]
    assert [row["schedule"] for row in json.loads(halops("bench", *arguments, *timing, env=limited))] == passed
    (row,) = json.loads(halops("bench", arguments[0], *timing, env=limited))
    assert row["schedule"] in passed


def test_a_problem_that_every_schedule_declines_fails(halops, kernel_limit):
    arguments, limited = ["depthwise h=4 c=3 kernel=2", "--schedule", "all"], kernel_limit(1)
    halops("check", *arguments, env=limited, status=1)
    assert "every schedule was declined" in halops("bench", *arguments, env=limited, status=1)


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "depthwise h=8192 c=4 type=u8 stride=8"],  # 256 MiB, but the reference holds it as 2 GiB.
        ["bench", "depthwise h=8192 c=4 type=u8 stride=8"],
        ["run", "post_ops h=8192 c=7", "--input", "x.npy", "--output", "y.npy"],
    ],
)
def test_running_out_of_memory_is_a_message(halops, tmp_path, arguments):
    np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (1, 8192, 8192, 7))  # A sparse file.
    limited = ["-c", 'ulimit -v 1800000 && exec "$@"', "sh", BIN / "halops"]
    # Each thread reserves address space, which the limit counts.
    few_threads = {**ON_POCL, "POCL_MAX_PTHREAD_COUNT": "2", "MALLOC_ARENA_MAX": "1"}
    message = halops(*limited, *arguments, program="/bin/sh", env=few_threads, status=1)
    assert message.startswith("halops: the host ran out of memory")
    assert not (tmp_path / "y.npy").exists()
