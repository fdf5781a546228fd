"""Times whole networks under halops and under torch.compile, into models.csv and torch_compile.csv.

Each family of networks, or with --together all of them at once, goes through two phases:

    prepare, all side by side                             time, one at a time while all else rests
    export, then halops compiles and checks at batch 1    each case by default, and under torch.compile
    torch.compile compiles, in a process for each case    then each case specialized

A row is written as soon as it is measured. A case that fails gets no row, and the others go on.
"""

import argparse
import asyncio
import importlib.util
import os
import re
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from network_list import CASES, FIGURES, SPECIALIZED, TYPES, Case
from network_runners import Failure, Ours, Peer, exporter
from times_file import Row, TimesFile

PACKAGES = {
    "convolutional": ("onnxscript", "torchvision"),
    "blocks": ("onnxscript", "torchvision", "timm"),
    "detectors": ("onnxscript", "ultralytics"),
    "8-bit": ("onnxscript", "torchvision", "ultralytics", "onnxruntime"),
    "transformers": ("onnxscript", "timm", "transformers"),
}
CORES = os.cpu_count() or 1
START = time.monotonic()

Runners = dict[tuple[Case, str], Ours | Peer]  # By case and figure.


def log(text: str) -> None:
    print(f"[{time.monotonic() - START:4.0f} s] {text}", flush=True)


class Benchmark:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments, self.scratch = arguments, scratch
        self.exports: Path = arguments.exports or scratch
        self.ours = TimesFile(arguments.folder / "models.csv", ["problem", "options"], ["time_us", "error", "device"])
        self.peer = TimesFile(arguments.folder / "torch_compile.csv", ["problem"], ["time_us", "device"])
        self.failures: list[str] = []

    def record(self, runner: Ours | Peer, row: Row | None) -> None:
        if isinstance(runner, Ours):
            self.ours.put((str(runner.case), runner.options), row)
        else:
            self.peer.put((str(runner.case),), row)

    def fail(self, runner: Ours | Peer, figure: str, reason: object) -> None:
        log(f"{runner.case}, {figure}: FAILED: {reason}")
        self.failures.append(f"{runner.case}, {figure}")
        self.record(runner, None)

    def runners(self, cases: list[Case]) -> Runners:
        """In the order of their timing."""
        figures = self.arguments.figures
        bench = [str(self.arguments.halops), "bench", *(f"--device={n}" for n in self.arguments.device)]
        exported = exporter(self.exports)
        slots = asyncio.Semaphore(min(CORES, 12))

        def runner(case: Case, figure: str) -> Ours | Peer:
            if figure == "peer":
                return Peer(case, threads=max(1, CORES // len(cases)))
            options = SPECIALIZED[case.type] if figure == "specialized" else ""
            return Ours(case, options, bench, exported(case.network), self.scratch / f"{case} {figure}", slots)

        keys = [(case, f) for case in cases for f in figures if f in case.network.figures]
        return {key: runner(*key) for key in sorted(keys, key=lambda key: key[1] == "specialized")}

    async def prepared(self, runners: Runners) -> Runners:
        """Those that may be timed. When this returns, no process is at work."""

        async def prepare(runner: Ours | Peer, figure: str) -> bool:
            try:
                await asyncio.wait_for(runner.prepare(), self.arguments.patience)
            except (Failure, asyncio.TimeoutError) as error:
                await runner.close()
                self.fail(runner, figure, str(error) or f"not ready in {self.arguments.patience:g} s")
                return False
            log(f"{runner.case}, {figure}: ready")
            return True

        results = await asyncio.gather(*(prepare(runner, figure) for (_, figure), runner in runners.items()))
        late_exports = asyncio.all_tasks() - {asyncio.current_task()}
        for task in late_exports:
            task.cancel()
        await asyncio.gather(*late_exports, return_exceptions=True)

        ready = {key: runner for (key, runner), is_ready in zip(runners.items(), results, strict=True) if is_ready}
        for (case, figure), runner in list(ready.items()):
            if isinstance(runner, Ours) and (replace(case, batch=1), figure) not in ready:
                self.fail(ready.pop((case, figure)), figure, "it did not pass the check at batch 1")
        return ready

    async def measure(self, cases: list[Case]) -> None:
        runners = self.runners(cases)
        try:
            for (case, figure), runner in (await self.prepared(runners)).items():
                try:
                    row = await runner.time()
                except Failure as error:
                    self.fail(runner, figure, error)
                else:
                    self.record(runner, row)
                    log(f"{case}, {figure}: {row['time_us']} us")
        finally:
            # Not before now, since a process that ends keeps the driver busy.
            await asyncio.gather(*(runner.close() for runner in runners.values()))

    def measure_families(self, cases: list[Case]) -> None:
        """One at a time unless told otherwise, as the peer's processes take gigabytes each."""
        families = []
        for family in dict.fromkeys(case.network.family for case in cases):
            own = [case for case in cases if case.network.family == family]
            has_exports = all((self.exports / f"{case.network.name}.onnx").exists() for case in own)
            missing = [name for name in PACKAGES[family] if not importlib.util.find_spec(name)]
            if missing and not has_exports:
                log(f"No figures for the family `{family}`: this Python has no {' or '.join(missing)}.")
            else:
                families.append(own)
        if self.arguments.together:
            families = [[case for case in cases if any(case in own for own in families)]]
        for own in families:
            asyncio.run(self.measure(own))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("halops", type=Path, help="the command")
    parser.add_argument("folder", type=Path, help="where the CSV files are")
    parser.add_argument("--device", type=int, nargs=1, default=[], help="its number in `halops devices`")
    parser.add_argument("--networks", default="", help="a regular expression for their names or families")
    parser.add_argument("--types", type=str.split, default=TYPES, help=f"some of '{' '.join(TYPES)}'")
    parser.add_argument("--figures", type=str.split, default=FIGURES, help=f"some of '{' '.join(FIGURES)}'")
    parser.add_argument("--exports", type=Path, help="a folder that keeps the ONNX files from run to run")
    parser.add_argument("--patience", type=float, default=1800, help="seconds that a family may take to prepare")
    parser.add_argument("--together", action="store_true", help="prepare all the families side by side")
    parser.add_argument("--no-peer", action="store_true", help="leave out torch.compile, whatever --figures says")
    arguments = parser.parse_args()
    for words, known in ((arguments.types, TYPES), (arguments.figures, FIGURES)):
        if not words or not set(words) <= set(known):
            parser.error(f"'{' '.join(words)}' is not some of '{' '.join(known)}'")
    arguments.figures = [f for f in FIGURES if f in arguments.figures and not (f == "peer" and arguments.no_peer)]
    try:
        pattern = re.compile(arguments.networks)
    except re.error as error:
        parser.error(f"'{arguments.networks}' is not a regular expression: {error}")
    cases = [case for case in CASES if pattern.search(case.network.name) or pattern.search(case.network.family)]
    if not cases:
        parser.error(f"'{arguments.networks}' matches no network")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments, Path(scratch))
        if arguments.figures:
            benchmark.measure_families([case for case in cases if case.type in arguments.types])
    if benchmark.failures:
        raise SystemExit("No figures for: " + "; ".join(benchmark.failures))


if __name__ == "__main__":
    main()
