"""Five of torchvision's networks: exports them to ONNX, or times them on PyTorch's fastest path and prints CSV.

That path is torch.compile with frozen weights, channels last, cuDNN autotuned, no TF32, and graph replay.
"""

import argparse
import itertools
import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.synchronize import Barrier, Lock
from pathlib import Path

import torch
import torchvision
from torch_timing import replay_us

NETWORKS = ("mobilenet_v2", "mobilenet_v3_large", "efficientnet_b0", "resnet50", "convnext_tiny")
TYPES = {"f32": torch.float32, "f16": torch.float16}
BATCHES = (1, 32)
IMAGE = (3, 224, 224)
COMPILE_SECONDS = 1800


def network(name: str) -> torch.nn.Module:
    """With seeded weights that are as large as trained ones, so that values neither vanish nor overflow in f16."""
    torch.manual_seed(0)
    model = torchvision.models.get_model(name)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.abs().max() < 1e-5:
                parameter.normal_(0, 0.05)
        model.train()(torch.randn(2, *IMAGE))
    return model.eval()


def export(folder: Path) -> None:
    for name in NETWORKS:
        torch.onnx.export(
            network(name),
            (torch.randn(2, *IMAGE),),
            folder / f"{name}.onnx",
            dynamo=True,
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            verbose=False,
        )


def measure(name: str, kind: str, batch: int, compiled: Barrier, turn: Lock) -> None:
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    form = {"device": "cuda", "dtype": TYPES[kind], "memory_format": torch.channels_last}
    try:
        model = torch.no_grad()(torch.compile(network(name).to(**form)))
        image = torch.randn(batch, *IMAGE).to(**form)
        # cuDNN's choices belong to a thread. Those that it makes while others share the GPU end with this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(model, image).result()
    except Exception:
        compiled.abort()
        raise
    compiled.wait(COMPILE_SECONDS)
    with turn:
        print(f"{name} {kind} {batch},{replay_us(lambda: model(image)):.1f},{torch.cuda.get_device_name()}", flush=True)


def time_all() -> None:
    """Compiles side by side, and times one at a time."""
    os.environ.update(TORCHINDUCTOR_FREEZING="1", TORCHINDUCTOR_COMPILE_THREADS="1", OMP_NUM_THREADS="1")
    print("problem,time_us,device", flush=True)
    cases = list(itertools.product(NETWORKS, TYPES, BATCHES))
    context = multiprocessing.get_context("spawn")
    shared = context.Barrier(len(cases)), context.Lock()
    processes = [context.Process(target=measure, args=(*case, *shared)) for case in cases]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    if any(process.exitcode for process in processes):
        raise SystemExit("A network could not be timed.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--export", type=Path, metavar="FOLDER", help="write the models there, and time nothing")
    folder = parser.parse_args().export
    if folder:
        export(folder)
    else:
        time_all()


if __name__ == "__main__":
    main()
