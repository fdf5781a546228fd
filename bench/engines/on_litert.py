"""LiteRT's GPU engine, which reaches Vulkan through WebGPU."""

import math

import ai_edge_litert
import numpy as np
from ai_edge_litert.compiled_model import CompiledModel, GpuOptions, HardwareAccelerator, Options

from .model import Array, Model

VERSION = ai_edge_litert.__version__


class Engine:
    is_planar = False
    device = ""  # Only its log says.

    def __init__(self, model: Model, type: str, words: list[str]) -> None:
        gpu = GpuOptions(enforce_f32=type == "f32", hint_waiting_for_completion="wait_hint" in words)
        options = Options(HardwareAccelerator.GPU, gpu_options=gpu)
        file = model.dense_tflite if model.dense_tflite.exists() else model.tflite
        self.model = CompiledModel.from_file(str(file), options=options)
        if not self.model.is_fully_accelerated():
            raise SystemExit("LiteRT left some of the model to the CPU")
        self.inputs, self.outputs = self.model.create_input_buffers(0), self.model.create_output_buffers(0)
        self.sizes = [math.prod(output.get_tensor_details()["shape"]) for output in self.outputs]

    def run(self, image: Array) -> list[Array]:
        self.inputs[0].write(image)
        self.model.run_by_index(0, self.inputs, self.outputs)
        return [output.read(size, np.float32) for output, size in zip(self.outputs, self.sizes, strict=True)]
