"""The subcommands know the ops that were declared in the window. Each test has a home folder of its own."""

from pathlib import Path

import pytest

from support import write_model

WIDEN = "op local::Widen\n    input x: float\n    output y: float\n    shape y = [x[0], x[1] * {}]\n"


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path, "g (float[2, 3] x) => (float[?, ?] y) { t = local.Widen (x)  y = Relu (t) }")


def keep(graft, name, text):
    folder = Path(graft.env.get("XDG_CONFIG_HOME", Path(graft.env["HOME"]) / ".config")) / "graft/ops"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def test_a_kept_op_is_known_as_if_ops_named_its_file(graft, model, tmp_path):
    (tmp_path / "widen.ops").write_text(WIDEN.format(5))

    def results(*options):
        graft("render", model, "-o", tmp_path / "graph.svg", *options)
        printed = {name: graft.start(name, model, *options).stdout for name in ("check", "shapes", "info")}
        return {**printed, "render": (tmp_path / "graph.svg").read_text()}

    unknown, named = results(), results("--ops", tmp_path / "widen.ops")
    keep(graft, "local.Widen.ops", WIDEN.format(5))
    assert results() == named
    assert [name for name in named if named[name] == unknown[name]] == []


def test_the_option_wins_over_what_is_kept(graft, model, tmp_path):
    graft.env["XDG_CONFIG_HOME"] = str(tmp_path / "settings")
    keep(graft, "local.Widen.ops", WIDEN.format(5))
    (tmp_path / "widen.ops").write_text(WIDEN.format(7))
    assert graft.shapes(model)["t"] == [2, 15]
    assert graft.shapes(model, "--ops", tmp_path / "widen.ops")["t"] == [2, 21]


def test_a_kept_file_with_mistakes_is_named_and_stops_nothing(graft, model):
    keep(graft, "broken.ops", "op local::Other\n    nonsense\n")
    keep(graft, "local.Widen.ops", WIDEN.format(5))
    assert "broken.ops, line 2" in graft("shapes", model).stderr
    assert graft.shapes(model)["t"] == [2, 15]
