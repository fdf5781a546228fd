"""Runs clang-tidy on the given sources, many to a translation unit.

Nearly all of clang-tidy's time goes into the headers of Halide, GoogleTest and the standard library. So the sources
under each top folder are pasted into one file, which gets the flags of them all and reads those headers once. They are
pasted and not included because some checks look at the main file only. Pasting can cause findings of its own, so a
finding counts only when its source, checked alone, has it too.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ALIAS = re.compile(r"^\s*(?:using [\w:]*::(\w+);|namespace (\w+) =)", re.MULTILINE)


def has_unused_alias(source: Path) -> bool:
    """Another source's use of the same name would hide this finding."""
    code = re.sub(r"//.*", "", source.read_text())
    return any(not re.search(rf"(?<!::)\b{a or b}\b", ALIAS.sub("", code)) for a, b in ALIAS.findall(code))


def run(*command: str | Path) -> tuple[bool, str]:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return result.returncode == 0, re.sub(r"(?m)^.* generated\.\n", "", result.stdout)


def without_unity(entry: dict[str, str]) -> list[dict[str, str]]:
    """An entry for each of the sources that CMake compiles as one."""
    if Path(entry["file"]).parent.name != "Unity":
        return [entry]
    sources = re.findall(r'(?m)^#include "(.+)"$', Path(entry["file"]).read_text())
    return [entry | {"file": source, "command": entry["command"].replace(entry["file"], source)} for source in sources]


def flags_of(commands: list[str]) -> list[str]:
    """Those of any of the commands, once each."""
    joined = (re.sub(r" -isystem +", " -isystem", command) for command in commands)
    return list(dict.fromkeys(flag for command in joined for flag in shlex.split(command)[1:]))


class Tidy:
    def __init__(self, folder: Path, extra: list[str]) -> None:
        self.folder = folder
        self.extra = extra
        self.command = ["clang-tidy-14", "--quiet", "--config-file=.clang-tidy", *(f"--extra-arg={x}" for x in extra)]

    def alone(self, source: Path) -> bool:
        passed, output = run(*self.command, "-p", self.folder, source)
        print(output, end="", flush=True)
        return passed

    def together(self, sources: list[Path], flags: list[str]) -> bool:
        if len(sources) < 2:
            return all(map(self.alone, sources))
        texts = [source.read_text() + "\n" for source in sources]
        owners = [source for source, text in zip(sources, texts, strict=True) for _ in range(text.count("\n"))]
        with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=self.folder) as unit:
            print(*texts, sep="", end="", file=unit, flush=True)

            def blamed(output: str) -> list[Path]:
                lines = re.findall(rf"(?m)^{re.escape(unit.name)}:(\d+):\d+: (?:fatal )?error", output)
                return sorted({owners[int(line) - 1] for line in lines})

            # Private names may clash. The compiler finds that sooner than clang-tidy, and the later sources move out.
            whole = [*flags, *dict.fromkeys(f"-iquote{source.parent}" for source in sources)]
            compiles, output = run(
                "clang++-14", "-fsyntax-only", "-w", "-ferror-limit=0", *whole, *self.extra, unit.name
            )
            if not compiles:
                moved = blamed(output)
                if len(moved) in (0, len(sources)):
                    moved = sources[len(sources) // 2 :]
                return all([self.together([s for s in sources if s not in moved], flags), self.together(moved, flags)])
            passed, output = run(*self.command, unit.name, "--", *whole)
            if passed:
                return True
            in_header = re.search(rf"(?m)^(?!{re.escape(unit.name)}:)\S+:\d+:\d+: error", output)
            suspects = [] if in_header else blamed(output)
        if suspects:
            return all([self.alone(source) for source in suspects])
        # Any source may have brought the header in, and one is enough to show its finding.
        half = len(sources) // 2
        return self.together(sources[:half], flags) and self.together(sources[half:], flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="the build's compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--flag", action="append", default=[], help="for the compiler, beside the build's")
    arguments = parser.parse_args()
    entries = [each for entry in json.loads(arguments.database.read_text()) for each in without_unity(entry)]
    for entry in entries:
        # Clang cannot read GCC's precompiled header.
        entry["command"] = re.sub(r" -Winvalid-pch -include \S+", "", entry["command"])
    commands = {Path(entry["file"]).resolve(): re.sub(r" -[oc] \S+", "", entry["command"]) for entry in entries}

    groups: dict[str, list[Path]] = defaultdict(list)
    for source in map(Path.resolve, arguments.sources):
        # For a source outside the build, clang-tidy borrows a neighbour's flags.
        shares = source in commands and not has_unused_alias(source)
        groups[source.relative_to(Path.cwd()).parts[0] if shares else str(source)].append(source)

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        (Path(folder) / "compile_commands.json").write_text(json.dumps(entries))
        tidy = Tidy(Path(folder), arguments.flag)
        jobs = [
            pool.submit(tidy.together, sources, flags_of([commands.get(source, "") for source in sources]))
            for sources in sorted(groups.values(), key=len, reverse=True)
        ]
        passed = all([job.result() for job in jobs])
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
