"""ResNet-18 and a ViT, through each of ONNX Runtime's quantizers and its optimizers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import onnxruntime
from onnxruntime import quantization

from .backbones import RESNET, VIT
from .entry import Array, Entry, Maker

Conversion = Callable[[Path, Path, Array], None]


def static(source: Path, path: Path, image: Array, form: str = "QDQ", activations: str = "QUInt8") -> None:
    feeds = iter([{onnxruntime.InferenceSession(source).get_inputs()[0].name: image}])
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    quantization.quantize_static(
        source,
        path,
        reader,
        quantization.QuantFormat[form],
        per_channel=True,
        reduce_range=True,  # Without VNNI, ONNX Runtime saturates its sums unless the weights have only 7 bits.
        activation_type=quantization.QuantType[activations],
    )


def dynamic(source: Path, path: Path, _: Array) -> None:
    quantization.quantize_dynamic(source, path, weight_type=quantization.QuantType.QUInt8)


def in_blocks(source: Path, path: Path, _: Array, form: str, bits: int) -> None:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(str(source), bits=bits, block_size=32, quant_format=quantization.QuantFormat[form])
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


def optimized(source: Path, path: Path, _: Array) -> None:
    options = onnxruntime.SessionOptions()
    # The next level writes layouts that are for one kind of CPU.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(source, options)


def converted(make: Maker, convert: Conversion, path: Path) -> list[Array]:
    source = path.with_name("floats.onnx")
    inputs = make(source)
    convert(source, path, inputs[0])
    return inputs


# A value that lands on the other side of a tie is a whole step off, and later layers carry that on. The static ViT
# is at this bound, and can exceed it: ONNX Runtime's own result moves as far when one input value moves by one step.
STEPS = 0.1
CONVERSIONS: list[tuple[str, Conversion, float]] = [
    ("static, QDQ", static, STEPS),
    ("static, operators", partial(static, form="QOperator"), STEPS),
    ("static, 16-bit activations", partial(static, activations="QUInt16"), 1e-3),
    ("dynamic", dynamic, STEPS),
    ("optimized", optimized, 1e-4),
]
# They change only MatMul, which ResNet does not have.
FOR_PRODUCTS: list[tuple[str, Conversion, float]] = [
    ("4-bit MatMulNBits", partial(in_blocks, form="QOperator", bits=4), 1e-4),
    ("8-bit MatMulNBits", partial(in_blocks, form="QOperator", bits=8), 1e-4),
    ("4-bit DequantizeLinear", partial(in_blocks, form="QDQ", bits=4), 1e-4),
]

ENTRIES = [
    Entry(f"{name}: {how}", "timm and ONNX Runtime", partial(converted, make, convert), bound)
    for name, make, conversions in (("ResNet-18", RESNET, CONVERSIONS), ("ViT-Ti", VIT, CONVERSIONS + FOR_PRODUCTS))
    for how, convert, bound in conversions
]
