"""Sums up folders of CSV files from scripts/benchmark: prints Markdown tables, and draws chart.svg in the first.

Each folder is of one device. Where several have a figure, the chart shows that of the first.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from network_list import CASES, NETWORKS, SPECIALIZED, Case

LISTS = Path(__file__).parent / "problems"
Row = dict[str, str]
Cell = str | int | float | None


def problems(name: str) -> list[str]:
    lines = (LISTS / f"{name}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def key(problem: str, name: str, default: str = "") -> str:
    return dict(word.split("=", 1) for word in problem.split()[1:]).get(name, default)


def shape(problem: str) -> str:
    return "`" + " ".join(word for word in problem.split() if not word.startswith(("name=", "pad="))) + "`"


def mean_ratio(pairs: Iterable[tuple[float | None, float | None]]) -> float | None:
    ratios = [a / b for a, b in pairs if a and b]
    return geometric_mean(ratios) if ratios else None


def spread(ratios: list[float]) -> list[Cell]:
    """Their geometric mean, the lowest, and how many there are."""
    return [geometric_mean(ratios), min(ratios), len(ratios)] if ratios else [None] * 3


def group_of(case: Case) -> str:
    return f"{case.network.family}, {case.type}, {'batch 1' if case.batch == 1 else 'batched'}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Leaves out the rows and columns that have no figure."""

    def text(cell: Cell) -> str:
        if isinstance(cell, float):
            return f"{cell:.{2 if cell < 4 else 1 if cell < 1000 else 0}f}"
        return "" if cell is None else str(cell)

    kept = [row for row in rows if any(isinstance(cell, float) for cell in row)]
    columns = [i for i in range(len(header)) if any(row[i] is not None for row in kept)]
    if kept:
        print(f"### {title}\n")
        for row in [header, ["---"] * len(header), *kept]:
            print("| " + " | ".join(text(row[i]) for i in columns) + " |")
        print()


def draw_bars(axes: Axes, title: str, groups: dict[str, list[float]]) -> None:
    means = [geometric_mean(values) for values in groups.values()]
    labels = [f"{name}: {mean:.2f}x" for name, mean in zip(groups, means, strict=True)]
    axes.barh(labels, means, color=["#4c9f70" if mean >= 1 else "#d08c60" for mean in means])
    for y, values in enumerate(groups.values()):
        axes.plot(values, [y] * len(values), ".", color="black")
    axes.axvline(1, color="gray", linewidth=1)
    axes.set(xlim=(0, 5), ylim=(len(groups) - 0.5, -0.5), title=title)


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.every: dict[str, list[Row]] = defaultdict(list)
        for row in self.read("schedules"):
            self.every[row["problem"]].append(row)
        self.default = {p: float(r["time_us"]) for p, rows in self.every.items() for r in rows if r["default"] == "yes"}
        self.rows = {row["problem"]: row for row in self.read("specialized")}
        self.ours, self.clblast = self.times("specialized"), self.times("clblast")
        self.cudnn = self.times("cudnn", "cudnn")
        self.groups: dict[str, list[str]] = defaultdict(list)
        for problem in (p for name in ("headline", "quantized", "other_networks", "unseen") for p in problems(name)):
            self.groups[key(problem, "name")].append(problem)
        # Under `fast` an f32 layer stands against cuDNN with TF32, and counts here as a problem of its own.
        fast, tf32 = self.times("fast"), self.times("cudnn", "cudnn_tf32")
        for problem in (p for p in self.groups["conv-f32-n32"] if p in fast and p in tf32):
            name = f"{problem} precision=fast"
            self.ours[name], self.cudnn[name] = fast[problem], tf32[problem]
            self.groups["conv-f32-n32, fast"].append(name)

    def read(self, name: str) -> list[Row]:
        path = self.folder / f"{name}.csv"
        return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []

    def times(self, name: str, schedule: str = "") -> dict[str, float]:
        return {
            row["problem"]: float(row["time_us"]) for row in self.read(name) if schedule in ("", row.get("schedule"))
        }

    def best(self, problem: str, **columns: str) -> float | None:
        """The least time among the problem's rows that have these values."""
        rows = [row for row in self.every[problem] if columns.items() <= row.items()]
        return min((float(row["time_us"]) for row in rows), default=None)

    def detail(self, problem: str) -> list[Cell]:
        row = self.rows.get(problem)
        if row is None:
            return [None] * 5
        return [row["schedule"], *(float(row[c]) for c in ("time_us", "gb_per_s", "gflop_per_s", "roofline_percent"))]

    def summary(self) -> None:
        groups = dict(self.groups)
        groups |= {name: problems(name) for name in ("whole_images", "grouped", "stems", "large_kernels")}
        for name in ("mobilenet_v2", "resnet50", "efficientnet_b0", "convnext_t", "awkward"):
            for problem in problems(name):
                batch = "n1" if key(problem, "n", "1") == "1" else "batched"
                groups.setdefault(f"{name} {problem.split()[0]} {batch}", []).append(problem)
        table(
            "Ratios, as geometric means",
            ["layers", "cuDNN / ours", "its lowest row", "CLBlast / ours", "unspecialized / ours", "default / best"],
            [
                [
                    name,
                    mean_ratio((self.cudnn.get(p), self.ours.get(p)) for p in group),
                    min(
                        (self.cudnn[p] / self.ours[p] for p in group if p in self.cudnn and p in self.ours),
                        default=None,
                    ),
                    mean_ratio((self.clblast.get(p), self.ours.get(p)) for p in group),
                    mean_ratio((self.default.get(p), self.ours.get(p)) for p in group),
                    mean_ratio((self.default.get(p), self.best(p)) for p in group),
                ]
                for name, group in groups.items()
            ],
        )

    def layers(self) -> None:
        columns = ["problem", "schedule", "us", "GB/s", "GFLOP/s", "% of roofline"]
        table(
            "The headline layers",
            [*columns, "cuDNN us", "CLBlast us"],
            [[shape(p), *self.detail(p), self.cudnn.get(p), self.clblast.get(p)] for p in problems("headline")],
        )
        table(
            "Other networks' layers",
            [*columns[:3], "cuDNN us"],
            [[shape(p), *self.detail(p)[:2], self.cudnn.get(p)] for p in problems("other_networks")],
        )
        table(
            "Under `--precision fast`",
            ["problem", "schedule", "us", "exact us"],
            [
                [shape(p.split(" in_q=")[0]), row["schedule"], float(row["time_us"]), self.ours.get(p)]
                for p, row in ((row["problem"], row) for row in self.read("fast"))
            ],
        )
        table("Weight conversion", columns, [[shape(p), *self.detail(p)] for p in problems("fc_weights")])

    def beside(self, title: str, name: str) -> None:
        """A list whose problems are the headline's, in another type or layout."""
        keys = ("n", "h", "c", "out", "kernel")
        same = {(key(p, "type", "f32"), *(key(p, k) for k in keys)): self.ours.get(p) for p in problems("headline")}
        rows: list[list[Cell]] = [
            [
                shape(p).split(" type=")[0].split(" layout=")[0].rstrip("`") + "`",
                *self.detail(p)[:2],
                *(same.get((t, *(key(p, k) for k in keys))) for t in ("f32", "f16")),
            ]
            for p in problems(name)
            if p in self.ours
        ]
        table(title, ["problem", "schedule", "us", "NHWC f32 us", "NHWC f16 us"], rows)

    def storages(self, title: str, column: str, other: str) -> None:
        """Sets the schedules that have `other` in this column beside those that have `buffer`."""
        rows: list[list[Cell]] = []
        for name, group in self.groups.items():
            both = [(self.best(p, **{column: other}), self.best(p, **{column: "buffer"})) for p in group]
            pairs = [(t, b) for t, b in both if t and b]
            if pairs:
                means = [geometric_mean(times) for times in zip(*pairs, strict=True)]
                rows.append([name, means[1], means[0], mean_ratio(pairs), max(t / b for t, b in pairs)])
        header = ["layers", "buffer us", f"{other} us", f"{other} / buffer", "its highest row"]
        table(f"{title}: the best unspecialized schedule of each", header, rows)

    def fusion(self) -> None:
        chains: dict[str, list[Cell]] = defaultdict(list)
        for row in self.read("unfused"):
            chains[row["problem"]].append(float(row["time_us"]))
        rows = [[shape(problem), *pair, None][:3] for problem, pair in chains.items()]
        table("Post-ops", ["problem", "fused us", "as a second launch, us"], rows)

        two = self.times("two_launches")
        blocks = problems("separable")
        defaults: list[list[Cell]] = []
        fused: list[list[Cell]] = []
        for problem in (p for p in blocks if key(p, "type") == ""):
            name = shape(problem.removeprefix("separable ").replace(" kernel=3", "").split(" mid=")[0])
            defaults.append([name])
            fused.append([name])
            for p in (problem, problem.replace(" mid=", " type=f16 mid=")):
                defaults[-1] += [*self.detail(p)[:2], two.get(p)]
                times = {row["schedule"]: float(row["time_us"]) for row in self.every[p]}
                unfused = times.pop("two_launches", None)
                best = min(times, key=times.__getitem__, default=None)
                fused[-1] += [best, times.get(best or ""), unfused]
        header = ["block", "f32", "us", "two launches", "f16", "us", "two launches"]
        table("Separable blocks of MobileNetV2: the default", header, defaults)
        table("Separable blocks of MobileNetV2: the best fused schedule, unspecialized", header, fused)
        large = [p for p in blocks if int(key(p, "h")) >= 28]
        gains: list[list[Cell]] = [
            [
                f"batch {n}",
                *(
                    mean_ratio((two.get(p), self.ours.get(p)) for p in large if (key(p, "n"), key(p, "type")) == (n, t))
                    for t in ("", "f16")
                ),
            ]
            for n in ("1", "32")
        ]
        table("Two launches / the default, on the blocks at 28x28 and above", ["", "f32", "f16"], gains)

    def network(self) -> None:
        runs: dict[str, dict[str, float]] = defaultdict(dict)
        for row in self.read("network"):
            runs[row["problem"]][row["schedule"]] = float(row["time_us"])
        rows: list[list[Cell]] = [[name, run["specialized"], run["arguments"]] for name, run in runs.items()]
        table("The C++ example `mobilenet_v2`", ["", "specialized us", "unspecialized us"], rows)

    def model_times(self, case: Case) -> tuple[float | None, float | None, float | None]:
        """Ours by default, ours specialized, and torch.compile's: those from the same kind of device as the first."""
        ours = {row["options"]: row for row in self.read("models") if row["problem"] == str(case)}
        rows = [ours.get(""), ours.get(SPECIALIZED[case.type])]
        rows += [row for row in self.read("torch_compile") if row["problem"] == str(case)] or [None]
        device = next((row["device"] for row in rows if row), None)
        default, specialized, peer = (float(r["time_us"]) if r and r["device"] == device else None for r in rows)
        return default, specialized, peer

    def model_gains(self) -> dict[str, tuple[list[float], list[float]]]:
        """torch.compile's time over ours for each network, by default and specialized, by family, type and batch."""
        gains: dict[str, tuple[list[float], list[float]]] = {}
        for case in sorted(CASES, key=lambda case: case.network.family):
            *ours, peer = self.model_times(case)
            for values, time in zip(gains.setdefault(group_of(case), ([], [])), ours, strict=True):
                if peer and time:
                    values.append(peer / time)
        return gains

    def models(self) -> None:
        rows: list[list[Cell]] = [
            [name, *spread(default), *spread(specialized)]
            for name, (default, specialized) in self.model_gains().items()
        ]
        rest = ["its lowest model", "models"]
        header = ["", "torch.compile / default", *rest, "torch.compile / specialized", *rest]
        table("Whole models, as geometric means", header, rows)
        rows = []
        for case in sorted(CASES, key=lambda case: case.network.family):
            *ours, peer = self.model_times(case)
            rows.append([str(case), *ours, peer, *(mean_ratio([(peer, time)]) for time in ours)])
        header = ["model, type and batch", "default us", "specialized us", "torch.compile us"]
        table("Whole models", [*header, "torch.compile / default", "torch.compile / specialized"], rows)

    def specializing(self) -> None:
        groups: dict[str, dict[str, float]] = defaultdict(dict)
        for case in sorted(CASES, key=lambda case: case.network.family):
            default, specialized, _ = self.model_times(case)
            if default and specialized:
                groups[group_of(case)][case.network.name] = default / specialized
        rows: list[list[Cell]] = [
            [group, geometric_mean(ratios.values()), max(ratios.values()), max(ratios, key=ratios.__getitem__)]
            for group, ratios in groups.items()
        ]
        table("Whole models: the default's time over the specialized", ["", "geometric mean", "highest", "model"], rows)

    def quantized_models(self) -> None:
        defaults = {row["problem"]: row for row in self.read("models") if not row["options"]}
        gains: list[float] = []
        rows: list[list[Cell]] = []
        for case in (case for case in CASES if case.network.quantized_from and case.batch > 1):
            original = replace(case, network=NETWORKS[case.network.quantized_from])
            floats, integers = defaults.get(str(original)), defaults.get(str(case))
            if floats and integers and floats["device"] == integers["device"]:
                times = float(floats["time_us"]), float(integers["time_us"])
                gains.append(times[0] / times[1])
                rows.append([str(original), *times, gains[-1]])
        rows.append(["geometric mean", None, None, spread(gains)[0]])
        table("Whole models in 8-bit, by default", ["model, type and batch", "us", "8-bit us", "f16 / 8-bit"], rows)

    def attention(self) -> None:
        ours, peer = self.times("attention"), self.times("torch_attention")
        schedules = {row["problem"]: row["schedule"] for row in self.read("attention")}
        rows: list[list[Cell]] = [
            [shape(p), schedules[p], time, peer.get(p), mean_ratio([(peer.get(p), time)])] for p, time in ours.items()
        ]
        rows.append(["geometric mean", None, None, None, mean_ratio((peer.get(p), time) for p, time in ours.items())])
        table("Attention, specialized", ["problem", "schedule", "us", "PyTorch us", "PyTorch / ours"], rows)

    def operators(self) -> None:
        torch, plain = self.times("pytorch"), self.times("operators")
        timed = [p for p in problems("operators") if p in self.rows and key(p, "name") != "awkward"]
        groups: dict[str, list[str]] = defaultdict(list)
        for problem in (p for p in timed if not key(p, "name").startswith("small")):
            operator = problem.split()[0]
            is_large = key(problem, "name").startswith("large")
            groups[operator if is_large else f"{operator} {key(problem, 'type', 'f32')}"].append(problem)
        groups["all that move memory"] = [
            p for p in timed if key(p, "name").startswith("large") and p.split()[0] != "conv"
        ]
        rows: list[list[Cell]] = []
        for name, group in groups.items():
            if not group:
                continue
            shares = [float(self.rows[p]["roofline_percent"]) for p in group]
            gains = [torch[p] / self.ours[p] for p in group if p in torch]
            slowdown = mean_ratio((plain.get(p), self.ours[p]) for p in group)
            rows.append(
                [
                    name,
                    geometric_mean(shares),
                    min(shares),
                    geometric_mean(gains) if gains else None,
                    min(gains, default=None),
                    slowdown,
                ]
            )
        header = [
            "operators",
            "% of roofline",
            "its lowest row",
            "PyTorch / ours",
            "its lowest row",
            "unspecialized / ours",
        ]
        table("The other operators, as geometric means", header, rows)
        table(
            "The other operators",
            ["problem", "schedule", "us", "% of roofline", "PyTorch us"],
            [[shape(p), *self.detail(p)[:2], self.detail(p)[4], torch.get(p)] for p in timed],
        )

    def device(self) -> str:
        return next(row["device"] for name in ("models", "specialized", "attention") for row in self.read(name))

    def network_bars(self) -> dict[str, tuple[str, list[float]]]:
        """Each group's label and ratios. One that has no default figures shows its specialized ones, and says so."""
        return {
            name: (name if default else f"{name}, specialized", default or specialized)
            for name, (default, specialized) in self.model_gains().items()
        }

    def layer_bars(self) -> dict[str, tuple[str, list[float]]]:
        times = self.cudnn or self.clblast
        return {
            name: (name, [times[p] / self.ours[p] for p in group if p in times and p in self.ours])
            for name, group in self.groups.items()
        }

    def tables(self) -> None:
        self.models()
        self.specializing()
        self.quantized_models()
        self.summary()
        self.network()
        self.layers()
        self.storages("Weights in a buffer and in a texture", "storage", "texture")
        self.storages("Inputs from a buffer and through an image", "input", "image")
        self.fusion()
        self.beside("8-bit", "quantized")
        self.beside("NCHW", "nchw")
        self.operators()
        self.attention()


def draw_chart(reports: list[Report]) -> None:
    peer = "cuDNN" if any(report.cudnn for report in reports) else "CLBlast"
    panels: dict[str, dict[str, list[float]]] = {}
    for title, bars_of in (
        ("Whole networks: torch.compile's time / halops's", Report.network_bars),
        (f"Single layers: {peer}'s time / halops's", Report.layer_bars),
    ):
        shown: dict[str, tuple[str, list[float]]] = {}
        for report in reports:
            for name, (label, ratios) in bars_of(report).items():
                if ratios:
                    card = f" ({report.device().removeprefix('NVIDIA ').split()[0]})" if len(reports) > 1 else ""
                    shown.setdefault(name, (label + card, ratios))
        if shown:
            panels[title] = dict(shown.values())
    if not panels:
        return
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "halops"})
    bars = [len(groups) for groups in panels.values()]
    figure = Figure(figsize=(8, 0.6 + 0.6 * len(bars) + 0.28 * sum(bars)), layout="constrained")
    grid = figure.subplots(len(bars), squeeze=False, height_ratios=bars)
    for (axes,), (title, groups) in zip(grid, panels.items(), strict=True):
        draw_bars(axes, title, groups)
    devices = ", ".join(report.device() for report in reports)
    figure.supxlabel(f"{devices}. Bars: geometric means. Dots: each network or layer, up to 5.", fontsize="small")
    figure.savefig(reports[0].folder / "chart.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    reports = [Report(folder) for folder in parser.parse_args().folders]
    for report in reports:
        if len(reports) > 1:
            print(f"## {report.device()}\n")
        report.tables()
    draw_chart(reports)


if __name__ == "__main__":
    main()
