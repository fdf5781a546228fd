"""Writes an 8-bit network of network_list.py, from its original's ONNX file in the same folder.

The quantization is ONNX Runtime's static one, as quantize-dequantize pairs, with s8 weights per channel.
"""

import argparse
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from network_list import NETWORKS, Network

SAMPLES = 4


def quantize(network: Network, folder: Path) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime.quantization import QuantFormat, quantize_static

    floats = onnx.load(folder / f"{network.quantized_from}.onnx")
    random, name, [shape] = np.random.default_rng(0), floats.graph.input[0].name, network.shapes(1)
    samples = ({name: random.standard_normal(shape, np.float32)} for _ in range(SAMPLES))
    reader = SimpleNamespace(get_next=lambda: next(samples, None))
    with tempfile.TemporaryDirectory(dir=folder) as unfinished:
        model = Path(unfinished, f"{network.name}.onnx")
        quantize_static(floats, model, reader, quant_format=QuantFormat.QDQ, per_channel=True)
        os.replace(model, folder / model.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=[name for name, network in NETWORKS.items() if network.quantized_from])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    quantize(NETWORKS[arguments.network], arguments.folder)


if __name__ == "__main__":
    main()
