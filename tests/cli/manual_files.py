"""The files that the manual's commands and scripts take for granted."""

import sys
from pathlib import Path

import numpy as np
import onnx
from PIL import Image

from exports import write_decoder, write_judge, write_pair
from support import ROOT, Graft, floats, run_reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def add_last_layer(path: Path) -> None:
    """It changes no answer, and is there to be quantized."""
    model = onnx.load(path)
    model.graph.node[-1].output[0] = "sums"
    model.graph.node.append(onnx.helper.make_node("MatMul", ["sums", "last"], ["logits"]))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.eye(2, dtype=np.float32), "last"))
    onnx.save(model, path)


def write_manual_files(graft: Graft, folder: Path) -> None:
    graft("sample", "-o", folder / "model.onnx")
    add_last_layer(write_judge(folder / "classifier"))
    write_decoder(folder / "decoder")
    (folder / "translator").mkdir()
    write_pair(folder / "translator")
    (folder / "sentences.csv").write_text("text,label\nbad plot,0\ngood film,1\nvery bad,0\nvery good,1\n")
    (folder / ".venv").symlink_to(sys.prefix)
    Image.new("RGB", (32, 32), "orange").save(folder / "photo.png")


def write_files_of_quoted_commands(graft: Graft, folder: Path) -> None:
    """Those that only sentences and tables name."""
    model = folder / "model.onnx"
    image = floats(1, 3, 32, 32)
    np.save(folder / "a.npy", image)
    feeds = {"image": image, "probabilities": np.array(True)}
    np.savez(folder / "recording.npz", **feeds, **run_reference(model, **feeds))
    (folder / "before.json").write_text(graft("profile", model, "--json", "--repeats", "1").stdout)
    pair = """g (float[4] x) => (float[4] y) <float scale = {0.1}> {
        codes = QuantizeLinear (x, scale)
        y = DequantizeLinear (codes, scale) }"""
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {pair}'), folder / "quantized.onnx")
