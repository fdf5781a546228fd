"""Makes a folder for each model in MediaPipe's wheel, with a file for every engine. It needs no GPU."""

import argparse
import re
import subprocess
import tempfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tf2onnx
from ai_edge_litert.interpreter import Interpreter
from onnxruntime.transformers.float16 import convert_float_to_float16
from skimage import data, transform

from .model import Model, images_of
from .plain_tflite import has_sparse_weights, plain_tflite

REFUSED = "face_landmark_with_attention"  # It has custom operators of its own.


def write_sample(model: Model) -> None:
    """The right outputs are those of LiteRT's interpreter, on the CPU and in f32."""
    interpreter = Interpreter(str(model.tflite))
    interpreter.allocate_tensors()
    [port] = interpreter.get_input_details()
    pixels = transform.resize(data.astronaut(), port["shape"][1:3], preserve_range=True).astype(np.uint8)
    results = []
    for image in images_of(pixels):
        interpreter.set_tensor(port["index"], image)
        interpreter.invoke()
        results.append([interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()])
    outputs: dict[str, Any] = {f"output{i}": np.stack(both) for i, both in enumerate(zip(*results, strict=True))}
    np.savez_compressed(model.sample, pixels=pixels, **outputs)


def with_pixel_shuffles(layers: str, graph: onnx.GraphProto) -> str:
    """pnnx leaves `DepthToSpace` as a layer that ncnn does not have. `PixelShuffle` does that work in its mode 1."""
    nodes = (node for node in graph.node if node.op_type == "DepthToSpace")
    sizes = (onnx.helper.get_node_attr_value(node, "blocksize") for node in nodes)
    return re.sub(r"(?m)^DepthToSpace (.*)$", lambda layer: f"PixelShuffle {layer[1]} 0={next(sizes)} 1=1", layers)


def write_ncnn(model: Model, source: onnx.ModelProto, scratch: Path) -> None:
    """Its weights are stored in f32, as pnnx would not keep the smallest f16 ones."""
    for node in source.graph.node:
        if node.op_type == "Pad" and not node.attribute:  # pnnx needs the default spelled out.
            node.attribute.append(onnx.helper.make_attribute("mode", "constant"))
    onnx.save(source, scratch / "m.onnx")
    pnnx = str(distribution("pnnx").locate_file("pnnx/pnnx"))  # Importing the package would need PyTorch.
    subprocess.run([pnnx, "m.onnx", "fp16=0"], cwd=scratch, check=True, capture_output=True)
    layers, weights = model.ncnn
    layers.write_text(with_pixel_shuffles((scratch / "m.ncnn.param").read_text(), source.graph))
    weights.write_bytes((scratch / "m.ncnn.bin").read_bytes())


def convert(contents: bytes, folder: Path) -> None:
    """The folder appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        scratch = Path(name)
        model, plain = Model(scratch / "model"), scratch / "plain.tflite"
        model.folder.mkdir()
        model.tflite.write_bytes(contents)
        write_sample(model)
        plain.write_bytes(plain_tflite(contents))
        if has_sparse_weights(contents):
            model.dense_tflite.write_bytes(plain.read_bytes())
        floats, _ = tf2onnx.convert.from_tflite(str(plain), opset=17)
        onnx.save(floats, model.onnx("f32"))
        onnx.save(convert_float_to_float16(floats, keep_io_types=True), model.onnx("f16"))
        planar, _ = tf2onnx.convert.from_tflite(str(plain), opset=17, inputs_as_nchw=[floats.graph.input[0].name])
        write_ncnn(model, planar, scratch)
        model.folder.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="MediaPipe's")
    parser.add_argument("folder", type=Path, help="a model that is already there is left alone")
    parser.add_argument("--networks", type=re.compile, default="", help="a regular expression for their names")
    arguments = parser.parse_args()
    with zipfile.ZipFile(arguments.wheel) as wheel:
        members = {Path(member).stem: member for member in wheel.namelist() if member.endswith(".tflite")}
        names = [name for name in sorted(members) if name != REFUSED and arguments.networks.search(name)]
        if not names:
            parser.error(f"'{arguments.networks.pattern}' matches no model")
        arguments.folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            if not (arguments.folder / name).exists():
                print(f"Converting {name}", flush=True)
                convert(wheel.read(members[name]), arguments.folder / name)


if __name__ == "__main__":
    main()
