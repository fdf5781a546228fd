"""The whole networks that scripts/benchmark times, and the ways in which it runs them. This needs no PyTorch."""

from dataclasses import dataclass

TYPES = ("f16", "f32")
FIGURES = ("default", "peer", "specialized")

# The options of halops's second figure. In f32 they lack `fast`, which would admit TF32: the peer may not use that.
SPECIALIZED = {"f16": "--specialize --precision fast", "f32": "--specialize"}

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Network:
    name: str
    family: str
    inputs: tuple[Shape, ...] = ((3, 224, 224),)  # Each without its first axis, which is the batch.
    batch: int = 32  # It is timed at batch 1 and at this one.
    types: tuple[str, ...] = TYPES
    figures: tuple[str, ...] = FIGURES
    quantized_from: str = ""  # The name of the network that this is the 8-bit form of.

    def shapes(self, batch: int) -> list[Shape]:
        return [(batch, *shape) for shape in self.inputs]


@dataclass(frozen=True)
class Case:
    network: Network
    type: str
    batch: int

    def __str__(self) -> str:
        """The `problem` of its rows in the CSV files."""
        return f"{self.network.name} {self.type} {self.batch}"


F16 = ("f16",)
FRAME = ((3, 640, 640),)

NETWORKS = {
    network.name: network
    for network in (
        Network("mobilenet_v2", "convolutional"),
        Network("mobilenet_v3_large", "convolutional"),
        Network("efficientnet_b0", "convolutional"),
        Network("resnet50", "convolutional"),
        Network("convnext_tiny", "convolutional"),
        Network("resnext50_32x4d", "blocks", types=F16),
        Network("regnet_y_800mf", "blocks", types=F16),
        Network("shufflenet_v2_x1_0", "blocks", types=F16),
        Network("densenet121", "blocks", types=F16),
        Network("googlenet", "blocks", types=F16),
        Network("ghostnet_100", "blocks", types=F16),
        Network("yolo11n", "detectors", FRAME, batch=16, types=F16),
        Network("yolov8n", "detectors", FRAME, batch=16, types=F16, figures=("default", "specialized")),
        Network("resnet50_8bit", "8-bit", types=F16, figures=("default",), quantized_from="resnet50"),
        Network("yolov8n_8bit", "8-bit", FRAME, batch=16, types=F16, figures=("default",), quantized_from="yolov8n"),
        Network("vit_base_patch16_224", "transformers"),
        Network("swin_tiny_patch4_window7_224", "transformers"),
        Network("mobilevit_xs", "transformers", inputs=((3, 256, 256),)),
        Network("whisper_tiny_encoder", "transformers", inputs=((80, 3000),), batch=8),
        Network("minilm_l6", "transformers", inputs=((128,), (128,))),  # Token ids, and the mask of their padding.
    )
}

CASES = [
    Case(network, kind, batch)
    for kind in TYPES
    for network in NETWORKS.values()
    if kind in network.types
    for batch in (1, network.batch)
]
