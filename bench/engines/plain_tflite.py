"""Rewrites a MediaPipe model with only what tf2onnx takes: dense f32 weights, and built-in operators."""

import struct
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from .model import Array

BUILTIN = schema.BuiltinOperator


def packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def add_buffer(model: Any, array: Array) -> int:
    model.buffers.append(schema.BufferT(data=array.ravel().view(np.uint8)))
    return len(model.buffers) - 1


def add_tensor(model: Any, type: int, shape: Any, buffer: int = 0) -> int:
    tensors = model.subgraphs[0].tensors
    tensors.append(schema.TensorT(shape=shape, type=type, buffer=buffer, name=f"added{len(tensors)}"))
    return len(tensors) - 1


def builtin(model: Any, code: int, inputs: list[int], output: int, options: Any) -> Any:
    model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code))
    kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
    return schema.OperatorT(len(model.operatorCodes) - 1, inputs, [output], kind, options)


def as_builtins(model: Any, operator: Any) -> list[Any]:
    if model.operatorCodes[operator.opcodeIndex].customCode != b"Convolution2DTransposeBias":
        return [operator]
    (image, weights, bias), [output] = operator.inputs, operator.outputs
    padding, across, down = struct.unpack_from("<3i", operator.customOptions)
    options = schema.TransposeConvOptionsT({1: schema.Padding.SAME, 2: schema.Padding.VALID}[padding], across, down)
    extents = model.subgraphs[0].tensors[output].shape
    shape = add_tensor(model, schema.TensorType.INT32, [4], add_buffer(model, extents))
    product = add_tensor(model, schema.TensorType.FLOAT32, extents)
    return [
        builtin(model, BUILTIN.TRANSPOSE_CONV, [shape, weights, image], product, options),
        builtin(model, BUILTIN.ADD, [product, bias], output, schema.AddOptionsT()),
    ]


def fold_weights(model: Any) -> None:
    """Each `DEQUANTIZE` and `DENSIFY` becomes the constant that the interpreter makes of it."""
    interpreter = Interpreter(
        model_content=packed(model),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    interpreter.invoke()
    graph = model.subgraphs[0]
    for operator in list(graph.operators):
        code = model.operatorCodes[operator.opcodeIndex]
        if max(code.builtinCode, code.deprecatedBuiltinCode) in (BUILTIN.DEQUANTIZE, BUILTIN.DENSIFY):
            stored, [result] = graph.tensors[operator.inputs[0]], operator.outputs
            stored.buffer, stored.sparsity = 0, None
            graph.tensors[result].buffer = add_buffer(model, interpreter.get_tensor(result))
            graph.operators.remove(operator)


def has_sparse_weights(contents: bytes) -> bool:
    return any(tensor.sparsity for tensor in schema.ModelT.InitFromPackedBuf(contents).subgraphs[0].tensors)


def plain_tflite(contents: bytes) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(contents)
    graph = model.subgraphs[0]
    graph.operators = [part for operator in graph.operators for part in as_builtins(model, operator)]
    fold_weights(model)
    return packed(model)
