"""The files that the manual's commands and scripts take for granted."""

import sys
from pathlib import Path

from PIL import Image

from exports import write_decoder, write_judge, write_pair
from support import ROOT, Graft

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def write_manual_files(graft: Graft, folder: Path) -> None:
    graft("sample", "-o", folder / "model.onnx")
    write_judge(folder / "classifier")
    write_decoder(folder / "decoder")
    (folder / "translator").mkdir()
    write_pair(folder / "translator")
    (folder / "sentences.csv").write_text("text,label\nbad plot,0\ngood film,1\n")
    (folder / ".venv").symlink_to(sys.prefix)
    Image.new("RGB", (32, 32), "orange").save(folder / "photo.png")
