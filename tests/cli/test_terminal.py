"""What a person at a terminal gets: help, a dry run, wildcards, progress, Ctrl+C and completion."""

import os
import pty
import re
import select
import signal
import subprocess

import onnx
import pytest

from support import BINARY, floats, op_counts, write_model

LAYERS = """g (float[N, 4] x) => (float[N, 4] y) {
    ["block0/scale"] a = Mul (x, w) ["block0/act"] b = Relu (a)
    ["block1/act"] c = Tanh (b) ["act[*]"] d = Neg (c) ["act[1]"] y = Abs (d) }"""

ENDLESS = """g (float[1] x) => (float[1] y) {
    y = Loop ("", yes, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] u) {
        d = Identity (c) u = Neg (v) }> }"""


@pytest.fixture
def layers(tmp_path):
    return write_model(tmp_path, LAYERS, w=floats(4))


def test_help_explains_each_edit_command_with_an_example_of_it(graft):
    names = re.findall(r"^  (\S+)", graft("help").stdout, re.MULTILINE)
    assert len(names) > 50
    for name in names:
        text = graft("help", name).stdout
        assert text.startswith(f"Usage: {name}")
        assert re.search(rf"graft edit .* -e \$?'?{name}\b", text.splitlines()[-1])
    assert "--baseline" in graft("help", "profile").stdout
    assert "set-batch" in graft.refuses("help", "set-bach")


def test_a_dry_run_lists_the_changes_and_writes_nothing(graft, layers):
    said = graft("edit", layers, "-o", layers.with_name("out.onnx"), "--dry-run", "-e", "remove block0/act --bypass")
    assert re.search(r"^- .*block0/act", said.stdout, re.MULTILINE) and "5 → 4 nodes" in said.stdout
    assert os.listdir(layers.parent) == [layers.name]
    graft("edit", layers, "--dry-run", "-e", "replace block0/act --with Abs", code=1)
    assert "--output" in graft.refuses("edit", layers, "-e", "simplify")


def test_an_edit_ends_with_what_it_did_unless_it_is_quiet(graft, layers):
    words = ["edit", layers, "-o", layers.with_name("out.onnx"), "-e", "add-output a", "-e", "simplify"]
    assert graft(*words).stderr.endswith("out.onnx: 5 nodes, 16 B of weights, 1 input, 1 → 2 outputs.\n")
    assert graft(*words, "-q").stderr == ""


@pytest.mark.parametrize(
    "pattern, left",
    [
        ("*/act", "Mul Neg Abs"),
        ("block?/*", "Neg Abs"),
        ("act[*]", "Mul Relu Tanh Abs"),
        ("@[b]*", None),
        ("@?", "Identity"),
    ],
)
def test_wildcards_name_several_nodes_and_an_exact_name_wins(graft, layers, pattern, left):
    command = f"remove '{pattern}' --bypass"
    if left is None:
        assert "matches" in graft.refuses("edit", layers, "-o", layers, "-e", command)
    else:
        assert list(op_counts(graft.edit(layers, command))) == left.split()


def test_wildcards_match_only_values_of_the_kind_that_is_asked_for(graft, layers):
    graph = onnx.load(graft.edit(layers, "weight-to-input *", "add-output ?", "remove-output ?", "add-output c")).graph
    assert [info.name for info in [*graph.input, *graph.output]] == ["x", "w", "c"]


def read_until(descriptor, wanted):
    shown = b""
    while wanted not in shown and select.select([descriptor], [], [], 120)[0]:
        shown += os.read(descriptor, 4096)
    return shown


def test_a_terminal_shows_progress_and_ctrl_c_erases_it(graft, tmp_path):
    model = write_model(tmp_path, ENDLESS, yes=floats(1)[0] != 0)
    screen, terminal = pty.openpty()
    with subprocess.Popen([BINARY, "run", model], env=graft.env | {"TERM": "xterm"}, stderr=terminal) as process:
        try:
            assert b"Running" in read_until(screen, b"Running")
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert read_until(screen, b"\r\x1b[K").endswith(b"\r\x1b[K")


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("graft com", "compare completion"),
        ("graft edit m -e \\'set-b", "set-batch"),
        ("graft edit m --no-v", "--no-verify"),
    ],
)
def test_bash_completes_from_the_tables(graft, typed, offered):
    script = graft("completion", "bash").stdout
    script += f'COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _graft; echo "${{COMPREPLY[*]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout == offered + "\n"
