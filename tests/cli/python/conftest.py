"""The Python client of this checkout, with the program under test and a home folder of its own."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import BINARY, ROOT, Graft

CLIENT_FOLDER = ROOT / "app/python"
sys.path.insert(0, str(CLIENT_FOLDER))

import onnx_graft  # noqa: E402


@pytest.fixture(autouse=True)
def private_environment(graft: Graft, monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    graft.env.update(GRAFT_BINARY=str(BINARY), PYTHONPATH=str(CLIENT_FOLDER))
    for name in set(os.environ) - set(graft.env):
        monkeypatch.delenv(name)
    for name, value in graft.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sample(graft: Graft, tmp_path: Path) -> Path:
    graft("sample", "-o", tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


@pytest.fixture
def model(sample: Path) -> Iterator[onnx_graft.Model]:
    with onnx_graft.open(sample) as opened:
        yield opened
