"""Builds the networks of network_list.py in PyTorch, with seeded weights. As a program, it exports one to ONNX."""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

import torch
from network_list import NETWORKS, Network
from torch import Tensor

VOCABULARY = 30522


class LastHiddenState(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A model of the `transformers` package, with one tensor as its result."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Any:
        return self.model(x, attention_mask=mask).last_hidden_state


def detector(name: str) -> torch.nn.Module:
    """A model of Ultralytics 8.4, whose only result is the decoded predictions. The package stays off the network."""
    with tempfile.TemporaryDirectory() as settings:
        os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=settings)
        from ultralytics.nn.tasks import DetectionModel

        model = DetectionModel(f"{name}.yaml", verbose=False)
    model.model[-1].export = True
    return model


def fused_detector(model: Any, network: Network) -> Any:
    """The head makes its anchors again for each new batch size, which neither export nor graph capture can follow.

    So it makes them once here, and then decodes with those.
    """
    model.fuse(verbose=False)(*random_inputs(network, 1))
    head = model.model[-1]
    head._get_decode_boxes = lambda x: head.decode_bboxes(head.dfl(x["boxes"]), head.anchors[None]) * head.strides
    return model


def untrained(network: Network) -> torch.nn.Module:
    """Each package takes seconds to import, so only the network's own is."""
    if network.family == "detectors":
        return detector(network.name)
    if network.family in ("convolutional", "blocks") and network.name != "ghostnet_100":
        import torchvision

        options = {"aux_logits": False, "init_weights": True} if network.name == "googlenet" else {}
        return torchvision.models.get_model(network.name, **options)
    if network.name == "whisper_tiny_encoder":
        from transformers.models.whisper.modeling_whisper import WhisperConfig, WhisperEncoder

        sizes = {"d_model": 384, "encoder_layers": 4, "encoder_attention_heads": 6, "encoder_ffn_dim": 1536}
        return LastHiddenState(WhisperEncoder(WhisperConfig(**sizes, attn_implementation="sdpa")))
    if network.name == "minilm_l6":
        from transformers import BertConfig, BertModel

        sizes = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}
        config = BertConfig(**sizes, vocab_size=VOCABULARY, attn_implementation="sdpa")
        return LastHiddenState(BertModel(config, add_pooling_layer=False))
    import timm

    return timm.create_model(network.name)


def random_inputs(network: Network, batch: int) -> tuple[Tensor, ...]:
    shape = network.shapes(batch)[0]
    if network.name != "minilm_l6":
        return (torch.randn(shape),)
    mask = torch.ones(shape, dtype=torch.int64)
    mask[:, -8:] = 0
    return torch.randint(VOCABULARY, shape), mask


def seeded(network: Network) -> torch.nn.Module:
    """With weights that are as large as trained ones, so that values neither vanish nor overflow in f16."""
    torch.manual_seed(0)
    model = untrained(network)
    norms = [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
    with torch.no_grad():
        # Biases start as zeros, which an exporter or a compiler could drop.
        for parameter in model.parameters():
            if parameter.abs().max() < 1e-5:
                parameter.normal_(0, 0.05)
        if norms:
            model.train()(*random_inputs(network, 2))  # They take this batch's statistics.
        return fused_detector(model.eval(), network) if network.family == "detectors" else model.eval()


def export(network: Network, folder: Path) -> None:
    """Writes NAME.onnx, whose batch is dynamic, and its weights. The model appears last, when all is there."""
    inputs = random_inputs(network, 2)
    with tempfile.TemporaryDirectory(dir=folder) as unfinished:
        model = Path(unfinished, f"{network.name}.onnx")
        batch = {0: torch.export.Dim("batch")}
        torch.onnx.export(
            seeded(network), inputs, model, dynamo=True, dynamic_shapes=(batch,) * len(inputs), verbose=False
        )
        for file in sorted(model.parent.iterdir(), key=lambda file: file == model):
            os.replace(file, folder / file.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=NETWORKS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    export(NETWORKS[arguments.network], arguments.folder)


if __name__ == "__main__":
    main()
