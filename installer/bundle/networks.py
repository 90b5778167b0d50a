"""The outline models as the bundle carries them: folded, so that they take half the room and load sooner.

ONNX Runtime otherwise does this at every start: it merges layers, rounds weights to 8 bits and drops the unused ones.
"""

import hashlib
import shutil
from pathlib import Path

import msgspec

from bodyscan_gui.segmentation import weights
from bodyscan_gui.segmentation.networks import load_graph, onnxruntime


def stage_networks(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for network in weights.NETWORKS:
        source, place = weights.require(network), folder / network.name
        place.mkdir(parents=True)
        for graph in network.graphs:
            options = onnxruntime.SessionOptions()
            # The higher levels suit only the processor that builds.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            options.optimized_model_filepath = str(place / graph)
            options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{graph}.data")
            load_graph(graph, source, options)
        files = [
            weights.NetworkFile(file.name, file.stat().st_size, hashlib.sha256(file.read_bytes()).hexdigest())
            for file in sorted(place.iterdir())
        ]
        weights.folded_list(place).write_bytes(msgspec.json.encode(files))
