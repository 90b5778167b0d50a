"""Writes the graphs of the outline models, which must have been downloaded.

Usage: python -m resources.recipes.masks
"""

from bodyscan_gui.segmentation import weights
from bodyscan_gui.support.resources import resource_path
from resources.recipes.masks.detr import write_detector
from resources.recipes.masks.sam import write_decoder, write_encoder


def main() -> None:
    detr, sam = (weights.require(network) / "model.safetensors" for network in (weights.DETECTOR, weights.SAM))
    write_detector(detr, resource_path("models", "detr.onnx"))
    write_encoder(sam, resource_path("models", "sam_encoder.onnx"))
    write_decoder(sam, resource_path("models", "sam_decoder.onnx"))


if __name__ == "__main__":
    main()
