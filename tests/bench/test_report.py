"""bench/report.py, on the stored times and on invented ones."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
OURS = "problem,options,time_us,error,device\n"
PEER = "problem,time_us,device\n"
FAST = "--specialize --precision fast"


def report(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return subprocess.check_output([sys.executable, ROOT / "bench/report.py", folder], text=True)


def test_the_tables_in_the_docs_are_those_of_the_stored_times(tmp_path):
    folders = [
        shutil.copytree(ROOT / "bench/times" / name, tmp_path / name) for name in ("figures_h200", "figures_h100")
    ]
    tables = subprocess.check_output([sys.executable, ROOT / "bench/report.py", *folders], text=True)
    assert tables == (ROOT / "docs/benchmark-tables.md").read_text()
    chart = (folders[0] / "chart.svg").read_text()
    assert "conv-f16-n32 (H200)" in chart and "conv-f16-n32 (H100)" not in chart and "conv-f32-n32 (H100)" in chart


def test_the_default_leads_and_what_is_absent_stays_empty(tmp_path):
    ours = f"""{OURS}minilm_l6 f16 32,,100,,toy
minilm_l6 f16 32,{FAST},50,,toy
whisper_tiny_encoder f16 8,,400,,toy
mobilevit_xs f16 32,,70,,toy
resnet50 f32 1,--specialize,100,,toy
"""
    peer = f"{PEER}minilm_l6 f16 32,200,toy\nwhisper_tiny_encoder f16 8,200,toy\nresnet50 f32 1,300,toy\n"
    lines = report(tmp_path, models=ours, torch_compile=peer).splitlines()
    assert "| transformers, f16, batched | 1.00 | 0.50 | 2 | 4.0 | 4.0 | 1 |" in lines
    assert "| convolutional, f32, batch 1 |  |  |  | 3.00 | 3.00 | 1 |" in lines
    assert "| minilm_l6 f16 32 | 100.0 | 50.0 | 200.0 | 2.00 | 4.0 |" in lines
    assert "| mobilevit_xs f16 32 | 70.0 |  |  |  |  |" in lines
    chart = (tmp_path / "chart.svg").read_text()
    assert "transformers, f16, batched: 1.00x" in chart
    assert "convolutional, f32, batch 1, specialized: 3.00x" in chart


def test_the_default_stands_beside_the_specialized_and_8_bit_beside_f16(tmp_path):
    ours = f"""{OURS}yolo11n f16 16,,120,,toy
yolo11n f16 16,{FAST},30,,toy
yolov8n f16 16,,100,,toy
yolov8n f16 16,{FAST},100,,toy
yolov8n_8bit f16 16,,80,,toy
resnet50 f16 32,,100,,toy
resnet50_8bit f16 32,,10,,other
"""
    text = report(tmp_path, models=ours)
    assert "| detectors, f16, batched | 2.00 | 4.0 | yolo11n |" in text
    assert "| --- |\n| yolov8n f16 16 | 100.0 | 80.0 | 1.25 |\n| geometric mean |  |  | 1.25 |" in text


def test_a_column_sets_inputs_in_images_beside_inputs_in_buffers(tmp_path):
    headline = (ROOT / "bench/problems/headline.txt").read_text().splitlines()
    problem = next(line for line in headline if "name=depthwise-f32-n1 " in line + " ")
    rows = f"""problem,schedule,time_us,storage,default,input,device
"{problem}",a,20,buffer,yes,buffer,toy
"{problem}",a_image,10,buffer,no,image,toy
"""
    text = report(tmp_path, schedules=rows).partition("Inputs from a buffer and through an image")[2]
    assert "| depthwise-f32-n1 | 20.0 | 10.0 | 0.50 | 0.50 |" in text


def test_times_from_two_kinds_of_device_are_not_compared(tmp_path):
    text = report(tmp_path, models=f"{OURS}resnet50 f16 1,,100,,one\n", torch_compile=f"{PEER}resnet50 f16 1,9,other\n")
    assert "| resnet50 f16 1 | 100.0 |\n" in text
    assert "torch.compile" not in text


def test_attention_that_the_peer_left_out_does_not_count_in_the_mean(tmp_path):
    header = "problem,schedule,time_us,device\n"
    ours = f"{header}attention name=a h=1,tiles,20,toy\nattention name=b h=2,tiles,30,toy\n"
    lines = report(tmp_path, attention=ours, torch_attention=f"{header}attention name=a h=1,pytorch,10,toy\n")
    assert "| `attention h=1` | tiles | 20.0 | 10.0 | 0.50 |\n| `attention h=2` | tiles | 30.0 |  |  |\n" in lines
    assert "| geometric mean |  |  |  | 0.50 |" in lines
