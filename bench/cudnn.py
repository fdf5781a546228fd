"""Times cuDNN, through PyTorch, on the convolutions of problem files, and prints CSV.

cuDNN gets the bare convolution, its better layout, autotuning and graph replay. In f32 the row `cudnn` has no TF32,
and `cudnn_tf32` has. PyTorch has no 8-bit convolution on a GPU, so such a problem is timed in f16.
"""

import argparse
import csv
import sys
from pathlib import Path

import torch
from torch_timing import pair, problems_in, replay_us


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

    return replay_us(convolve)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    torch.backends.cudnn.benchmark = True
    writer = csv.writer(sys.stdout)
    writer.writerow(["problem", "schedule", "time_us", "device"])
    for text, operator, keys in problems_in(parser.parse_args().files):
        if not is_for_torch(operator, keys):
            continue
        for tf32 in (False, True) if operator == "conv" and keys.get("type", "f32") == "f32" else (False,):
            torch.backends.cudnn.allow_tf32 = tf32
            best = min(time_us(operator, keys, layout) for layout in (torch.channels_last, torch.contiguous_format))
            writer.writerow([text, "cudnn_tf32" if tf32 else "cudnn", f"{best:.2f}", torch.cuda.get_device_name()])


if __name__ == "__main__":
    main()
