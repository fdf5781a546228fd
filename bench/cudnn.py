"""Times cuDNN, through PyTorch, on the convolutions of problem files, and prints CSV.

cuDNN gets the bare convolution, its better layout, autotuning and graph replay. In f32 the row `cudnn` has no TF32,
and `cudnn_tf32` has. PyTorch has no 8-bit convolution on a GPU, so such a problem is timed in f16.
"""

import argparse
import csv
import re
import sys
import time
from pathlib import Path

import torch

LAUNCHES = 20


def words_of(line: str) -> list[str]:
    """A `#` starts a comment, except inside a `name=` label."""
    words = re.findall(r"(?<!\S)name=\S*|#.*|[^\s#]+", line.lower())
    return [word for word in words if not word.startswith("#")]


def pair(text: str) -> tuple[int, int]:
    sides = [int(side) for side in text.split("x")]
    return sides[0], sides[-1]


def is_for_torch(operator: str, keys: dict[str, str]) -> bool:
    pad = keys.get("pad", "0")
    return (
        operator in ("depthwise", "conv")
        and keys.get("rounding", "floor") == "floor"
        and (pad.isdigit() or pad == "valid" or (pad == "same" and pair(keys.get("stride", "1")) == (1, 1)))
    )


def time_us(operator: str, keys: dict[str, str], layout: torch.memory_format) -> float:
    channels = int(keys["c"])
    groups = channels if operator == "depthwise" else int(keys.get("groups", 1))
    outputs = int(keys.get("out", channels * int(keys.get("multiplier", 1))))
    dtype = torch.float32 if keys.get("type", "f32") == "f32" else torch.float16
    shapes = [
        (int(keys.get("n", 1)), channels, int(keys["h"]), int(keys.get("w", keys["h"]))),
        (outputs, channels // groups, *pair(keys.get("kernel", "1"))),
    ]
    x, w = (torch.randn(shape, device="cuda", dtype=dtype).contiguous(memory_format=layout) for shape in shapes)
    pad = keys.get("pad", "0")

    def convolve() -> None:
        stride, dilation = pair(keys.get("stride", "1")), pair(keys.get("dilation", "1"))
        torch.nn.functional.conv2d(x, w, None, stride, int(pad) if pad.isdigit() else pad, dilation, groups)

    convolve()  # Autotunes.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(LAUNCHES):
            convolve()

    def replay(times: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(times):
            graph.replay()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1e6 / (times * LAUNCHES)

    times = 1 + int(5000 / (replay(1) * LAUNCHES))
    return min(replay(times) for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    torch.backends.cudnn.benchmark = True
    writer = csv.writer(sys.stdout)
    writer.writerow(["problem", "schedule", "time_us", "device"])
    for file in parser.parse_args().files:
        for line in file.read_text(encoding="utf-8-sig").splitlines():
            words = words_of(line)
            keys = dict(word.split("=", 1) for word in words[1:])
            if not words or not is_for_torch(words[0], keys):
                continue
            for tf32 in (False, True) if words[0] == "conv" and keys.get("type", "f32") == "f32" else (False,):
                torch.backends.cudnn.allow_tf32 = tf32
                best = min(time_us(words[0], keys, layout) for layout in (torch.channels_last, torch.contiguous_format))
                schedule = "cudnn_tf32" if tf32 else "cudnn"
                writer.writerow([" ".join(words), schedule, f"{best:.2f}", torch.cuda.get_device_name()])


if __name__ == "__main__":
    main()
