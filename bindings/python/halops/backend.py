"""ONNX's backend interface, for its test suite and for tools that take any backend. It needs the `onnx` package."""

import unittest
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx.backend import base

import onnx
from onnx import helper, numpy_helper

from ._arrays import Array
from ._native import UnsupportedError
from ._session import InferenceSession

# Those that NumPy has too.
PLAIN_TYPES = set(range(onnx.TensorProto.FLOAT, onnx.TensorProto.UINT64 + 1)) - {onnx.TensorProto.STRING}


class Refused(UnsupportedError, unittest.SkipTest):
    """A test runner counts it as a skip."""


def _needs_constants(error: UnsupportedError) -> bool:
    return "is not a constant" in str(error)


class Representation(base.BackendRep):
    """A model that is ready to run.

    halops needs parameters such as shapes and a convolution's weights to be constants. If the model has them as inputs,
    it is compiled at each run, with all inputs but the first as they are given.
    """

    def __init__(self, model: onnx.ModelProto, **options: Any) -> None:
        initialized = {tensor.name for tensor in model.graph.initializer}
        self._names = [value.name for value in model.graph.input if value.name not in initialized]
        self._model, self._options = model, options
        self._session = self._session_with({})

    def _session_with(self, constants: Mapping[str, Array]) -> InferenceSession | None:
        """None if more of the inputs must be constants."""
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        model.graph.initializer.extend(
            numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()
        )
        try:
            return InferenceSession(model.SerializeToString(), **self._options)
        except UnsupportedError as error:
            is_plain = all(value.type.tensor_type.elem_type in PLAIN_TYPES for value in model.graph.input)
            if _needs_constants(error) and is_plain and len(constants) < len(self._names) - 1:
                return None
            raise Refused(str(error)) from None

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Array, ...]:
        if not isinstance(inputs, Mapping):
            arrays = [inputs] if isinstance(inputs, np.ndarray) else list(inputs)
            if len(arrays) != len(self._names):
                raise ValueError(f"{len(arrays)} inputs given, but the model's are {self._names}")
            inputs = dict(zip(self._names, arrays, strict=True))
        for name in self._names:
            if name not in inputs:
                raise ValueError(f"input {name!r}: it is missing")
        session = self._session or self._session_with({name: inputs[name] for name in self._names[1:]})
        assert session is not None
        fixed = set(self._names) - {value.name for value in session.get_inputs()}
        try:
            outputs = session.run(None, {name: value for name, value in inputs.items() if name not in fixed})
        except UnsupportedError as error:
            raise Refused(str(error)) from None
        return base.namedtupledict("Outputs", [value.name for value in session.get_outputs()])(*outputs)


class Backend(base.Backend):
    """Keyword arguments are InferenceSession's, but for `device`: arrays are in host memory, which ONNX calls CPU."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return str(device).partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> Representation:
        if not cls.supports_device(device):
            raise ValueError(f"device: {device!r} is not 'CPU'; halops takes arrays in host memory")
        # ONNX's runner passes its tolerances along.
        return Representation(model, **{key: value for key, value in kwargs.items() if key not in ("rtol", "atol")})

    @classmethod
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Array, ...]:
        names = [name for name in node.input if name]
        given: Sequence[Any] = [inputs[name] for name in names] if isinstance(inputs, Mapping) else inputs
        feeds = dict(zip(names, map(np.asarray, given), strict=True))
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ]
        graph = helper.make_graph(
            [node], "node", declared, [onnx.ValueInfoProto(name=name) for name in node.output if name]
        )
        opset = helper.make_opsetid("", kwargs.pop("opset_version", 23))
        return cls.prepare(helper.make_model(graph, opset_imports=[opset]), device, **kwargs).run(feeds)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
