"""The halops command, as a user types it."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

SMALL = "depthwise h=5 c=4 kernel=3 pad=1"
CLEAN = f"# two layers\n{SMALL}\n\nconv h=3 c=4 out=4 post=relu  # the second\n"


def test_devices_marks_one_default(halops):
    assert halops("devices").count("(default)") == 1


def test_no_platform_gives_advice(halops, tmp_path):
    assert "install your GPU's OpenCL driver" in halops("devices", status=1, env={"OCL_ICD_VENDORS": str(tmp_path)})


def test_check_takes_quoted_and_unquoted_problems(halops):
    assert halops("check", SMALL, *SMALL.split(), *SMALL.split()).endswith("3 passed, 0 failed\n")


def test_explain_prints_the_source_and_exits_cleanly_with_a_cold_driver(halops, tmp_path):
    source = halops("explain", "--source", f"{SMALL} post=relu6", env={"POCL_CACHE_DIR": str(tmp_path)})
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
    entries = {path: path.stat().st_mtime_ns for path in (tmp_path / "shared").iterdir()}
    assert [path.suffix for path in entries] == [".halops"] * 2
    assert halops(*arguments).endswith("1 passed, 0 failed\n")
    assert entries == {path: path.stat().st_mtime_ns for path in (tmp_path / "shared").iterdir()}


def test_a_device_with_small_work_groups_gets_schedules_that_fit(halops):
    small = {"POCL_MAX_WORK_GROUP_SIZE": "64"}
    problems = ["depthwise h=3 c=4 kernel=3", "separable h=3 c=4 out=4 kernel=2", "post_ops h=2 c=4 post=relu"]
    assert "128 work items are over the device's limit of 64" in halops("explain", *problems, env=small)
    assert halops("check", *problems, env=small).endswith("3 passed, 0 failed\n")
