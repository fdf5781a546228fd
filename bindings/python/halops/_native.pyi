from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]
_Progress = Callable[[int, int], None]
_Path = str | PathLike[str]
_Port = tuple[str, str, list[int]]
_Declared = tuple[str, str, list[int] | None, list[str], tuple[float, int] | None]

version: str

class UnsupportedError(NotImplementedError): ...

class Context:
    @property
    def device_name(self) -> str: ...

class Options:
    def __init__(self, schedule: str, fast: bool, specialize: bool, /) -> None: ...

class NetworkOptions:
    def __init__(
        self, type: str, keep_f32: Sequence[str], fast: bool, specialize: bool, input_storage: int, /
    ) -> None: ...

class Graph: ...

class Model:
    @staticmethod
    def open(path: _Path, inputs: Sequence[str], outputs: Sequence[str], signature: str, /) -> Model: ...
    @staticmethod
    def parse(data: _Bytes, inputs: Sequence[str], outputs: Sequence[str], signature: str, /) -> Model: ...
    def graph(self, shapes: Mapping[str, Sequence[int]], /) -> Graph: ...

class Session:
    def inputs(self) -> list[_Declared]: ...
    def outputs(self) -> list[_Declared]: ...
    def metadata(self) -> tuple[tuple[bytes, bytes, bytes, bytes], int, dict[bytes, bytes]]: ...
    def prepare(self, progress: _Progress, /) -> list[_Declared]: ...
    def run(
        self, feeds: Sequence[tuple[Sequence[int], _Bytes]], outputs: Sequence[str], progress: _Progress | None, /
    ) -> list[tuple[str, list[int], _Bytes]]: ...

def create_session(context: Context, model: Model, options: NetworkOptions, replay: bool, /) -> Session: ...
def bench_network(
    context: Context, graph: Graph, options: NetworkOptions, seconds: float, checks: bool, progress: _Progress, /
) -> tuple[float, float | None]: ...
def user_cache_folder(warn: Callable[[bytes], None], /) -> PathLike[str]: ...
def devices() -> list[dict[str, Any]]: ...
def open_context(
    device: int | None,
    cache: _Path | None,
    tuning: _Path | None,
    profile: str | None,
    low_priority: bool,
    warn: Callable[[bytes], None],
    /,
) -> Context: ...
def ports_of(problem: str, /) -> tuple[list[_Port], list[_Port], _Port]: ...
def run_operator(
    context: Context,
    problem: str,
    options: Options,
    inputs: Sequence[_Bytes],
    weights: Sequence[_Bytes],
    output: _Bytes,
    /,
) -> None: ...
def bench_operator(
    context: Context, problem: str, options: Options, seconds: float, checks: bool, progress: _Progress, /
) -> tuple[str, float, float | None]: ...
def explain_operator(context: Context | None, profile: str, problem: str, options: Options, /) -> str: ...
def explain_network(
    context: Context | None, profile: str, name: str, graph: Graph, options: NetworkOptions, /
) -> str: ...
