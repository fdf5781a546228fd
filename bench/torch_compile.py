"""Times one network on PyTorch's fastest path, in step with time_networks.py.

That path is torch.compile with frozen weights, channels last, cuDNN autotuned, no TF32, and graph replay.

Many of these processes compile side by side, but each must be timed while the others rest. So this prints `ready` when
it has compiled, and answers each line of its input with the time in microseconds and the device's name.
"""

import argparse
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from network_list import NETWORKS, Case
from torch_networks import random_inputs, seeded
from torch_timing import TYPES, replay_us


def compiled(case: Case, device: str) -> Callable[[], object]:
    # Inductor reads this as it is first imported, which the networks' packages and torch.compile do below.
    os.environ["TORCHINDUCTOR_FREEZING"] = "1"
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False

    def placed(x: torch.Tensor) -> torch.Tensor:
        x = x.to(device, TYPES[case.type] if x.is_floating_point() else x.dtype)
        return x.contiguous(memory_format=torch.channels_last) if x.dim() == 4 else x

    eager = seeded(case.network).to(device=device, dtype=TYPES[case.type], memory_format=torch.channels_last)
    model = torch.no_grad()(torch.compile(eager))
    assert torch._inductor.config.freezing, "Inductor was imported too early"
    inputs = [placed(x) for x in random_inputs(case.network, case.batch)]
    # cuDNN's choices belong to a thread. Those that it makes while others share the GPU end with this one.
    with ThreadPoolExecutor(1) as thread:
        if not thread.submit(model, *inputs).result().isfinite().all():
            raise SystemExit(f"{case}: the result is not finite")
    return lambda: model(*inputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=NETWORKS)
    parser.add_argument("type", choices=TYPES)
    parser.add_argument("batch", type=int)
    arguments = parser.parse_args()
    # What PyTorch and its compilers print goes to standard error, so that it is not taken for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    call = compiled(Case(NETWORKS[arguments.network], arguments.type, arguments.batch), "cuda")
    torch.cuda.empty_cache()  # Dozens of these processes share the device's memory.
    print("ready", file=answers)
    for _ in sys.stdin:
        print(f"{replay_us(call):.1f},{torch.cuda.get_device_name()}", file=answers)


if __name__ == "__main__":
    main()
