"""The Python that the manual shows does what it says."""

import re
from pathlib import Path

import numpy as np
import pytest

from manual_files import PAGES, write_manual_files
from support import ROOT, Graft, floats, op_counts, run_exposed, run_reference, weights_of

FEEDS = {"image": floats(8, 3, 32, 32) * 4, "probabilities": np.array(False)}


def scripts_of(page: Path) -> list[str]:
    """test_python_jobs.py runs the one that needs PyTorch."""
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    return [block for block in blocks if "onnx_graft" in block and "graft.record(" not in block]


def run_script(script: str) -> None:
    names: dict[str, object] = {}
    exec(script, names)
    names["model"].close()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", [page for page in PAGES if scripts_of(page)], ids=lambda page: page.name)
def test_the_scripts_of_a_page_run_with_no_warning(graft: Graft, tmp_path: Path, page: Path) -> None:
    write_manual_files(graft, tmp_path)
    for script in scripts_of(page):
        run_script(script)


def test_the_five_scripts_do_what_their_headings_say(sample: Path) -> None:
    for script in scripts_of(ROOT / "docs/automate.md")[:5]:
        run_script(script)
    before = run_exposed(sample, FEEDS)

    cut = run_reference("cut.onnx", features=before["features"])
    np.testing.assert_array_equal(cut["pooled"], before["pooled"])

    assert (op_counts("replaced.onnx")["Sigmoid"], op_counts("replaced.onnx")["HardSwish"]) == (0, 1)
    hard_swish = before["conv1"] * np.clip(before["conv1"] / 6 + 0.5, 0, 1)
    np.testing.assert_allclose(run_exposed("replaced.onnx", FEEDS)["act"], hard_swish, atol=1e-5)

    clipped = run_exposed("clipped.onnx", FEEDS)
    assert before["features"].max() > 6
    np.testing.assert_allclose(clipped["sum"] - clipped["conv2"], before["features"].clip(max=6), atol=1e-4)

    np.testing.assert_array_equal(run_reference("batched.onnx", **FEEDS)["scores"], before["scores"])
    with pytest.raises(Exception, match="Expected: 8"):
        run_reference("batched.onnx", **{**FEEDS, "image": FEEDS["image"][:1]})

    pruned = weights_of("pruned.onnx")
    for name, weight in weights_of(sample).items():
        np.testing.assert_array_equal(pruned[name], np.where(np.abs(weight) > 0.05, weight, 0))
