"""The two sides of a whole network's benchmark, as processes: `halops bench`, and torch_compile.py.

Each side has a slow `prepare`, which may run beside any other, and a quick `time`, which needs the machine to itself.
"""

import asyncio
import csv
import os
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from network_list import NETWORKS, Case, Network
from times_file import Row

HERE = Path(__file__).parent


class Failure(Exception):
    """Why a case has no figure."""


def failure(status: int | None, errors: bytes) -> Failure:
    return Failure(f"exit status {status}: {errors.decode(errors='replace').strip()[-1000:]}")


async def stop(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()


async def output_of(*command: str | Path) -> str:
    process = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=PIPE)
    try:
        output, errors = await process.communicate()
    except asyncio.CancelledError:
        await stop(process)
        raise
    if process.returncode != 0:
        raise failure(process.returncode, errors)
    return output.decode()


def exporter(folder: Path) -> Callable[[Network], Awaitable[Path]]:
    """The function that it returns starts to make a network's ONNX file, only once however often it is called."""

    async def export(network: Network) -> Path:
        model = folder / f"{network.name}.onnx"
        if not model.exists():
            if network.quantized_from:
                await started(NETWORKS[network.quantized_from])
            script = HERE / ("quantize.py" if network.quantized_from else "torch_networks.py")
            await output_of("env", "OMP_NUM_THREADS=1", sys.executable, script, network.name, folder)
        return model

    @cache
    def started(network: Network) -> Awaitable[Path]:
        return asyncio.create_task(export(network))

    return started


@dataclass
class Ours:
    case: Case
    options: str
    bench: list[str]  # The command, with its choice of device.
    model: Awaitable[Path]
    cache: Path  # Carries the compiled programs from `prepare` to `time`.
    slots: asyncio.Semaphore  # Each run takes gigabytes of the device's memory, so only a few prepare at once.
    error: str = ""

    async def command(self) -> list[str]:
        shapes = [f"--shape={'x'.join(map(str, shape))}" for shape in self.case.network.shapes(self.case.batch)]
        options = [f"--type={self.case.type}", *self.options.split(), "--format=csv", f"--cache={self.cache}"]
        return [*self.bench, str(await asyncio.shield(self.model)), *shapes, *options]

    async def prepare(self) -> None:
        """Compiles. At batch 1 it also checks, which would take the CPU minutes for a whole batch.

        Unlike `halops check`, `bench` does not follow a failure with a long search for a cure.
        """
        command = [*await self.command(), "--min-time=0.0001", *(["--no-check"] if self.case.batch > 1 else [])]
        async with self.slots:
            self.error = next(csv.DictReader((await output_of(*command)).splitlines()))["error"]

    async def time(self) -> Row:
        output = await output_of(*await self.command(), "--no-check")
        return next(csv.DictReader(output.splitlines())) | {"error": self.error}

    async def close(self) -> None:
        pass


class Peer:
    def __init__(self, case: Case, threads: int) -> None:
        self.case, self.threads = case, threads
        self.process: Process | None = None
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it

    async def answer(self) -> str:
        assert self.process and self.process.stdout
        if line := await self.process.stdout.readline():
            return line.decode().strip()
        status = await self.process.wait()
        self.errors.seek(0)
        raise failure(status, self.errors.read())

    async def prepare(self) -> None:
        command = [sys.executable, str(HERE / "torch_compile.py"), *str(self.case).split()]
        threads = dict.fromkeys(("TORCHINDUCTOR_COMPILE_THREADS", "OMP_NUM_THREADS"), str(self.threads))
        self.process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=self.errors, env=os.environ | threads
        )
        await self.answer()

    async def time(self) -> Row:
        assert self.process and self.process.stdin
        self.process.stdin.write(b"time\n")
        return dict(zip(("time_us", "device"), (await self.answer()).split(",", 1), strict=True))

    async def close(self) -> None:
        if self.process:
            await stop(self.process)
        self.errors.close()
