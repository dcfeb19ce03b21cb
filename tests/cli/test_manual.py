"""The manual is true."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from manual_files import PAGES, write_files_of_quoted_commands, write_manual_files
from runtimes import runtime
from support import BINARY, ROOT


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", page.read_text())):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.+)", path.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], (page, anchor)


def shown_commands(page):
    """Those that need no more than Graft. test_plugins.py builds and runs the example plugin."""
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
    return [line for block in blocks for line in block.splitlines() if re.match(r"(graft|\./dev run) [a-z]+ ", line) and "--plugin" not in line]


def run_in_shell(graft, folder, line):
    if "OpenVINO" in line:
        (folder / ".venv").unlink()
        (folder / ".venv").symlink_to(runtime("openvino")[1])
    env = {**graft.env, "PATH": f"{os.path.dirname(BINARY)}:{graft.env['PATH']}"}
    return subprocess.run(line.replace("./dev run", "graft"), shell=True, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("page", [page for page in PAGES if shown_commands(page)], ids=lambda page: page.name)
def test_the_commands_that_a_page_shows_run_on_the_sample(graft, tmp_path, page):
    write_manual_files(graft, tmp_path)
    for name, text in re.findall(r"```\w*\n# (\S+\.graft)\n(.*?)```", page.read_text(), re.S):
        (tmp_path / name).write_text(text)
    for line in shown_commands(page):
        result = run_in_shell(graft, tmp_path, line)
        assert result.returncode == ("exits 1" in line), (line, result.stderr)


def quoted_commands(page):
    """Those in sentences and tables that go on after the subcommand."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    return re.findall(r"`(graft [a-z]+ [^`]+)`", prose)


# What a reader would put in the place of the words in capitals. The first entry that fits a command counts.
EXAMPLES = [
    ("A --quantized", "quantized.onnx --quantized"),
    ("A --reference FILE", "model.onnx --reference recording.npz"),
    ("A B --inputs SAMPLES", "classifier/model.onnx classifier/model.onnx --inputs sentences.csv"),
    ("A B", "model.onnx model.onnx"),
    ("OLD NEW", "model.onnx model.onnx"),
    ("A --runtime ENV --provider NAME", "model.onnx --runtime .venv --provider OpenVINO"),
    ("MODEL --provider NAME", "model.onnx --runtime .venv --provider OpenVINO"),
    ("MODEL -o DIR", "model.onnx -o report --check false"),
    ("MODEL --target NAME|FILE", "model.onnx --target qnn"),
    ("MODEL ", "model.onnx "),
    (" A ", " model.onnx "),
    ("--runtime PATH", "--runtime .venv"),
    # No test may depend on the machine's speed.
    ("--max-slowdown 10%", "--max-slowdown 10000000%"),
    ("LIBRARY", str(Path(BINARY).parents[1] / "lib/tests/libstock.so")),
]


@pytest.mark.parametrize("page", [page for page in PAGES if quoted_commands(page)], ids=lambda page: page.name)
def test_the_commands_that_a_page_quotes_run_too(graft, tmp_path, page):
    write_manual_files(graft, tmp_path)
    write_files_of_quoted_commands(graft, tmp_path)
    for quoted in quoted_commands(page):
        line = next((quoted.replace(words, example) for words, example in EXAMPLES if words in quoted), quoted)
        result = run_in_shell(graft, tmp_path, line)
        assert result.returncode in (0, 1), (quoted, result.stderr)


def test_the_reference_is_what_help_prints(graft):
    def help_of(*words):
        text = graft(*words, "--help").stdout.replace(str(BINARY), "graft")
        return re.sub(r"\n{3,}", "\n\n", re.sub(r" +\n", "\n", text)).strip()

    subcommands = re.findall(r"^  ([a-z]+) {2,}\S", help_of().split("SUBCOMMANDS:")[1].split("Examples:")[0], re.M)
    assert len(subcommands) > 10
    page = "# Reference\n\n<!-- Written by ./dev docs, from the tables that the program runs on. -->\n\n"
    page += "What `--help` prints. [Command line](command-line.md) has the JSON, and [Edit commands](commands.md) the details of each edit.\n"
    for name in subcommands:
        page += f"\n## {name}\n\n```\n{help_of(name)}\n```\n"
    if os.environ.get("GRAFT_WRITE_DOCS"):
        (ROOT / "docs/reference.md").write_text(page)
    assert (ROOT / "docs/reference.md").read_text() == page, "Run ./dev docs"
