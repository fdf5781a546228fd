"""ONNX Runtime's InferenceSession, on halops."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, bytes_of, checked, dtype_of
from ._ignored import PROVIDER
from ._settings import Cache, InputStorage, Path, Precision, Type, context_for, names_in, network_options
from ._waiting import interruptibly

# A run that is shorter than this is not worth another thread.
SHORT_SECONDS = 0.1
MOST_SHORT_SHAPES = 32


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. A dynamic axis is its name, or None; the type reads `tensor(float)`.

    `quantization` is the scale and the zero point that a TensorFlow Lite file gives it, if any.
    """

    name: str
    type: str
    shape: list[int | str | None]
    quantization: tuple[float, int] | None = None


@dataclass(frozen=True)
class ModelMetadata:
    """What the file says of itself."""

    producer_name: str
    graph_name: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


def read_model(
    model: Path | bytes, inputs: Iterable[str] = (), outputs: Iterable[str] = (), signature: str = ""
) -> _native.Model:
    cut = names_in(inputs), names_in(outputs), signature
    if isinstance(model, bytes | bytearray | memoryview):
        return interruptibly(lambda _: _native.Model.parse(np.frombuffer(model, np.uint8), *cut))
    if not isinstance(model, str | os.PathLike):
        raise TypeError(f"model: it is a {type(model).__name__}, but a path or the file's bytes are needed")
    return interruptibly(lambda _: _native.Model.open(os.path.expanduser(model), *cut))


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _describe(
    name: str, type: str, shape: list[int] | None, axis_names: list[str], quantization: tuple[float, int] | None
) -> NodeArg:
    element = {"f32": "float", "f64": "double"}.get(type, dtype_of(type).name)
    axes = [extent if extent >= 0 else axis or None for extent, axis in zip(shape or [], axis_names, strict=True)]
    return NodeArg(name, f"tensor({element})", axes, quantization)


class InferenceSession:
    """A model, from a path or from bytes. It runs on arrays of any shapes.

    `sess_options`, `providers` and `provider_options` are ONNX Runtime's, and have no effect. `device` is an index into
    `devices()`, `type` that of the arithmetic, `cache` a folder for compiled programs, and `tuning` a file from
    `halops tune`. `low_priority` asks the driver to put other work first, `input_storage` says whether kernels read
    images, and `replay` whether a run may be recorded. `inputs` and `outputs` cut the model at the values of those
    names. `signature` names one of a TensorFlow Lite file's. Any number of threads may call `run`.
    """

    def __init__(
        self,
        path_or_bytes: Path | bytes,
        sess_options: object = None,
        providers: object = None,
        provider_options: object = None,
        *,
        device: int | None = None,
        type: Type | None = None,
        keep_f32: Iterable[str] = (),
        precision: Precision = "exact",
        specialize: bool = False,
        cache: Cache = True,
        tuning: Path | None = None,
        low_priority: bool = False,
        input_storage: InputStorage = "auto",
        replay: bool = True,
        inputs: Iterable[str] = (),
        outputs: Iterable[str] = (),
        signature: str = "",
    ) -> None:
        options = network_options(type, keep_f32, precision, specialize, input_storage)
        model = read_model(path_or_bytes, inputs, outputs, signature)
        context = context_for(device, cache, tuning, low_priority=low_priority)
        self._session = _native.create_session(context, model, options, bool(replay))
        self._inputs, self._outputs = self._session.inputs(), self._session.outputs()
        self._output_names = [output[0] for output in self._outputs]
        self._short_shapes: set[tuple[tuple[int, ...], ...]] = set()
        if all(shape is not None and all(extent > 0 for extent in shape) for _, _, shape, *_ in self._inputs):
            # A file may leave open what its inputs decide.
            self._outputs = interruptibly(self._session.prepare)

    def get_inputs(self) -> list[NodeArg]:
        return [_describe(*declared) for declared in self._inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_describe(*declared) for declared in self._outputs]

    def get_modelmeta(self) -> ModelMetadata:
        (producer, graph, domain, description), version, properties = self._session.metadata()
        custom = {_text(key): _text(value) for key, value in properties.items()}
        return ModelMetadata(_text(producer), _text(graph), _text(domain), _text(description), version, custom)

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike], run_options: object = None
    ) -> list[Array]:
        """Returns the named outputs, or all of them if no names are given. `run_options` has no effect."""
        names = [declared[0] for declared in self._inputs]
        for name in input_feed:
            if name not in names:
                raise ValueError(f"input {name!r}: the model's inputs are {names}")
        for name in names:
            if name not in input_feed:
                raise ValueError(f"input {name!r}: it is missing")
        if isinstance(output_names, str):
            raise TypeError(f"output_names: give a list, such as [{output_names!r}]")
        output_names = list(output_names or ())
        for name in output_names:
            if name not in self._output_names:
                raise ValueError(f"output {name!r}: the model's outputs are {self._output_names}")

        inputs = [checked(f"input {name!r}", input_feed[name], type) for name, type, *_ in self._inputs]
        wanted = output_names or self._output_names
        distinct = list(dict.fromkeys(wanted))
        outputs = dict(zip(distinct, self._run(inputs, distinct), strict=True))
        return [outputs[name].copy() if name in wanted[:at] else outputs[name] for at, name in enumerate(wanted)]

    def _run(self, inputs: list[Array], names: list[str]) -> list[Array]:
        shapes, feeds = tuple(array.shape for array in inputs), [(array.shape, bytes_of(array)) for array in inputs]
        start = time.monotonic()
        try:
            if shapes in self._short_shapes:
                outputs = self._session.run(feeds, names, None)
            else:
                outputs = interruptibly(lambda report: self._session.run(feeds, names, report))
        except ValueError as error:
            given = (f"input {one[0]!r} is {shape}" for one, shape in zip(self._inputs, shapes, strict=True))
            raise ValueError(f"{error} ({', '.join(given)})") from None
        if len(self._short_shapes) > MOST_SHORT_SHAPES:
            self._short_shapes.clear()
        if time.monotonic() - start < SHORT_SECONDS:
            self._short_shapes.add(shapes)
        else:
            self._short_shapes.discard(shapes)
        return [data.view(dtype_of(type)).reshape(shape) for type, shape, data in outputs]
