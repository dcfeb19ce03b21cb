"""A body may read a name that nothing makes."""

from pathlib import Path

from support import Graft, write_model


def test_making_a_function_of_such_a_node_is_refused_with_the_name(graft: Graft, tmp_path: Path) -> None:
    text = """g (bool c) => (float[1] y) {
        [maker] ghost = RandomNormal <shape = [1]> ()
        [pick] y = If (c) <then_branch = yes () => (float[1] t) { t = Neg (ghost) },
                           else_branch = no () => (float[1] f) { f = Abs (ghost) }> }"""
    path = write_model(tmp_path, text)
    message = graft.refuses("edit", path, "--dry-run", "-e", "remove maker", "-e", "make-function F pick")
    assert 'If "pick" cannot be replaced while "ghost" is not connected' in message
