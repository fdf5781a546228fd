"""One model's folder, as `engines.convert` leaves it: a file for each engine, two images, and their right outputs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def images_of(pixels: Array) -> list[Array]:
    """The photograph and its mirror image, as 1xHxWx3 from 0 to 1."""
    image = pixels[None].astype(np.float32) / 255
    return [image, np.ascontiguousarray(image[:, :, ::-1])]


@dataclass(frozen=True)
class Model:
    folder: Path

    @property
    def tflite(self) -> Path:
        return self.folder / "model.tflite"

    @property
    def dense_tflite(self) -> Path:
        """Only a model with sparse weights has this file. LiteRT would leave most of the original to the CPU."""
        return self.folder / "dense.tflite"

    def onnx(self, type: str) -> Path:
        return self.folder / f"{type}.onnx"

    @property
    def ncnn(self) -> tuple[Path, Path]:
        """The graph, and the weights."""
        return self.folder / "ncnn.param", self.folder / "ncnn.bin"

    @property
    def sample(self) -> Path:
        """It holds `pixels`, and `output0` and so on, each of which stacks the two images' results."""
        return self.folder / "sample.npz"

    def images(self) -> list[Array]:
        return images_of(np.load(self.sample)["pixels"])

    def error(self, image: int, outputs: list[Array]) -> float:
        """The largest difference, as a share of that output's largest magnitude. It is NaN if any value is."""
        sample = np.load(self.sample)
        wanted = [sample[f"output{i}"][image] for i in range(len(sample) - 1)]
        if [one.size for one in outputs] != [one.size for one in wanted]:
            return np.inf
        pairs = zip(outputs, wanted, strict=True)
        return float(np.max([np.abs(got.ravel() - right.ravel()).max() / np.abs(right).max() for got, right in pairs]))
