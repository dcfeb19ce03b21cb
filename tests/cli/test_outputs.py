"""No output destroys or exposes what the user has."""

import os
import resource
import shlex
import shutil
import stat
import subprocess
import threading

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

from support import BINARY, run_reference, weights_of, write_model

SIZE = 1024


def write_adder(folder, value=1, location="model.onnx.data", size=SIZE):
    """y = x + v + w, with both weights in a data file unless `location` is None."""
    folder.mkdir(exist_ok=True)
    weight = np.full(size, value, np.float32)
    path = write_model(folder, f"g (float[{size}] x) => (float[{size}] y) {{ y = Sum (x, v, w) }}", v=weight, w=weight)
    if location:
        onnx.save(onnx.load(path), path, save_as_external_data=True, location=location)
    return path


def firsts(path):
    return {name: array.flat[0] for name, array in weights_of(path).items()}


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("layout", [[], ["--external-data"]])
def test_saves_at_once_into_one_folder_each_have_their_own_weights(graft, tmp_path, layout):
    sources = [write_adder(tmp_path / f"source{value}", value, size=1_000_000) for value in range(6)]
    commands = [[BINARY, "edit", path, "-o", tmp_path / f"{value}.onnx", *layout] for value, path in enumerate(sources)]
    commands += [[BINARY, "edit", path, "-o", tmp_path / "one.onnx", *layout] for path in sources]
    saves = [subprocess.Popen(command, env=graft.env, stderr=subprocess.DEVNULL) for command in commands]
    assert [save.wait() for save in saves] == [0] * 12
    assert [firsts(tmp_path / f"{value}.onnx") for value in range(6)] == [{"v": n, "w": n} for n in range(6)]
    assert len(set(firsts(tmp_path / "one.onnx").values())) == 1
    assert len(list(tmp_path.glob("*.data"))) == 12


def test_a_copy_keeps_its_weights_and_an_unused_data_file_is_named(graft, tmp_path):
    source, model = write_adder(tmp_path / "source"), tmp_path / "m.onnx"
    assert graft("edit", source, "-o", model, "-e", "fill-weight w 2").stderr.startswith("graft: Saved")
    shutil.copy(model, tmp_path / "backup.onnx")
    said = graft("edit", source, "-o", model, "-e", "fill-weight w 3").stderr
    assert "m.onnx.data (8.2 kB) is no longer used by m.onnx. backup.onnx still needs m.onnx.data." in said
    said = graft("edit", model, "-o", model, "--one-file").stderr
    assert "m.onnx.1.data (8.2 kB) is no longer used by m.onnx. Delete it unless" in said
    assert [firsts(tmp_path / name)["w"] for name in ("backup.onnx", "m.onnx")] == [2, 3]


@pytest.mark.parametrize("edits", [[], ["-e", "fill-weight w 2"]])
def test_the_name_of_a_deleted_data_file_is_not_given_to_other_bytes(graft, tmp_path, edits):
    model = tmp_path / "m.onnx"
    graft("edit", write_adder(tmp_path / "first"), "-o", model, *edits)
    model.rename(tmp_path / "m.onnx.bak")
    (data,) = tmp_path.glob("*.data")
    data.unlink()
    graft("edit", write_adder(tmp_path / "second", 5), "-o", model, *edits)
    assert not data.exists()
    assert firsts(model)["v"] == 5


def test_a_save_in_place_writes_only_the_weight_that_changed_and_the_old_one_does_not_travel(graft, tmp_path):
    model = write_adder(tmp_path / "work", 7)
    graft("edit", model, "-o", model, "-e", "set-cell w 0 2")
    assert (tmp_path / "work/model.onnx.1.data").stat().st_size == SIZE * 4
    assert firsts(model) == {"v": 7, "w": 2}
    graft("edit", model, "-o", tmp_path / "shipped.onnx")
    assert sum(path.stat().st_size for path in tmp_path.glob("*.data")) == SIZE * 8
    assert firsts(tmp_path / "shipped.onnx") == {"v": 7, "w": 2}


def test_a_merged_model_does_not_lean_on_the_data_file_of_the_other(graft, tmp_path):
    other = write_adder(tmp_path, 5, "other.data").rename(tmp_path / "other.onnx")
    model = write_adder(tmp_path)
    graft("edit", model, "-o", model, "-e", f"merge {other} --prefix other_")
    (tmp_path / "other.data").unlink()
    assert firsts(model) == {"v": 1, "w": 1, "other_v": 5, "other_w": 5}


@pytest.mark.parametrize(
    "victim, line",
    [
        ("model.onnx", "profile model.onnx --repeats 1 --csv model.onnx"),
        ("model.onnx", "profile link.onnx --repeats 1 --trace ./model.onnx"),
        ("model.onnx", "profile model.onnx --repeats 1 --save-optimised model.onnx"),
        ("w.npy", "profile model.onnx --repeats 1 --csv w.npy"),
        ("w.npy", "weight model.onnx w -o w.npy"),
        ("w.npy", "edit model.onnx -o w.npy"),
        ("r.graft", "edit model.onnx --recipe r.graft -o r.graft"),
        ("x.npy", "edit model.onnx --recipe r.graft -o x.npy"),
        ("x.npy", "profile model.onnx --repeats 1 --input x=x.npy --csv x.npy"),
        ("x.npz", "run model.onnx --inputs x.npz -o x.npz"),
        ("x.npz", "run model.onnx --input x=x.npz -o x.npz"),
        ("ops.svg", "render model.onnx --ops ops.svg -o ops.svg"),
        ("model.onnx", "new -e 'merge model.onnx' -o model.onnx"),
    ],
)
def test_no_output_replaces_a_file_that_the_command_reads(graft, tmp_path, victim, line):
    write_adder(tmp_path, location="w.npy")
    (tmp_path / "link.onnx").symlink_to("model.onnx")
    np.save(tmp_path / "x.npy", np.zeros(SIZE, np.float32))
    np.savez(tmp_path / "x.npz", x=np.zeros(SIZE, np.float32))
    (tmp_path / "r.graft").write_text("import-weight w x.npy\n")
    (tmp_path / "ops.svg").write_text("op acme::Nothing\n  output y: float\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert victim in graft.refuses(*shlex.split(line), cwd=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_two_outputs_of_one_command_do_not_share_a_file(graft, tmp_path):
    out = tmp_path / "out"
    assert "--trace and --csv" in graft.refuses("profile", write_adder(tmp_path), "--trace", out, "--csv", out)


@pytest.mark.parametrize("private, mode", [("model.onnx", 0o600), ("model.onnx.data", 0o640), ("model.onnx", 0o644)])
def test_no_output_is_readable_by_more_people_than_the_model(graft, tmp_path, private, mode):
    model, out = write_adder(tmp_path / "source"), tmp_path / "out"
    out.mkdir()
    for path in model.parent.iterdir():
        path.chmod(mode if path.name == private else 0o644)
    (out / "replaced.onnx").write_text("readable by all")
    for line in (
        "edit -o copy.onnx",
        "edit -o replaced.onnx --external-data",
        "edit -o text.onnxtxt",
        "weight w -o w.npy",
        "run -o outputs.npz",
        "run -o outputs",
        "render -o graph.svg",
        "profile --repeats 1 --csv p.csv --trace p.json --save-optimised optimised.onnx",
    ):
        subcommand, *words = line.split()
        graft(subcommand, model, *words, cwd=out)
    assert len(modes(out)) == 12
    assert modes(out) == dict.fromkeys(modes(out), mode)


def test_a_save_over_a_private_file_or_a_link_to_one_stays_private(graft, tmp_path):
    model, out = write_adder(tmp_path / "source"), tmp_path / "out"
    out.mkdir()
    (out / "private.onnx").touch(0o600)
    (out / "link.onnx").symlink_to("private.onnx")
    for name in ("link.onnx", "private.onnx"):
        graft("edit", model, "-o", out / name)
    assert list(modes(out).values()) == [0o600] * 4


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file any group")
def test_the_group_that_may_read_is_that_of_the_model(graft, tmp_path):
    model = write_adder(tmp_path, location=None)
    os.chown(model, -1, 4321)
    model.chmod(0o640)
    graft("edit", model, "-o", tmp_path / "copy.onnx")
    status = (tmp_path / "copy.onnx").stat()
    assert (status.st_gid, stat.S_IMODE(status.st_mode)) == (4321, 0o640)


def test_standard_output_is_written_to_through_any_link(graft, tmp_path):
    model, link = write_adder(tmp_path, 4), tmp_path / "link"
    link.symlink_to("/dev/stdout")
    piped = subprocess.run([BINARY, "edit", model, "-o", link], env=graft.env, capture_output=True, check=True).stdout
    assert numpy_helper.to_array(onnx.load_from_string(piped).graph.initializer[0])[0] == 4
    with (tmp_path / "redirected").open("wb") as file:
        subprocess.run([BINARY, "edit", model, "-o", link], env=graft.env, stdout=file, check=True)
    assert (link.is_symlink(), (tmp_path / "redirected").read_bytes()) == (True, piped)
    graft("edit", model, "-o", "/dev/null")
    assert "pipe or a device" in graft.refuses("edit", model, "-o", link, "--external-data")


def test_a_named_pipe_is_written_to(graft, tmp_path):
    pipe = tmp_path / "pipe.npz"
    os.mkfifo(pipe)
    copy = tmp_path / "copy.npz"
    reader = threading.Thread(target=lambda: copy.write_bytes(pipe.read_bytes()), daemon=True)
    reader.start()
    np.save(tmp_path / "x.npy", np.ones(SIZE, np.float32))
    graft("run", write_adder(tmp_path, 4), "--input", f"x={tmp_path / 'x.npy'}", "-o", pipe)
    reader.join(60)
    assert (pipe.is_fifo(), set(np.load(copy)["y"])) == (True, {9})


@pytest.mark.parametrize("element", [TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.INT64, TensorProto.INT4])
@pytest.mark.parametrize("layout", ["--one-file", "--external-data"])
def test_cells_are_set_as_numpy_sets_them(graft, tmp_path, element, layout):
    random = np.random.default_rng(element)
    wanted = random.integers(-8, 8, (61, 67)).astype(onnx.helper.tensor_dtype_to_np_dtype(element))
    model = write_model(tmp_path, "g () => (float[61, 67] y) { y = Cast <to = 1> (w) }", w=wanted)
    cells = zip(random.integers(-3, 3, 60), random.integers(-4, 4, 60), random.integers(-8, 8, 60), strict=True)
    lines = []
    for row, column, number in cells:
        wanted[row, column] = number
        lines.append(f"set-cell w {row},{column} {number}\n")
    (tmp_path / "cells.graft").write_text("".join(lines))
    graft("edit", model, "--recipe", tmp_path / "cells.graft", "-o", tmp_path / "out.onnx", layout)
    np.testing.assert_array_equal(weights_of(tmp_path / "out.onnx")["w"].astype(int), wanted.astype(int))


def test_many_cells_cost_one_copy_of_the_weight(graft, tmp_path):
    def allow_few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))

    model = write_adder(tmp_path, 0, None, size=250_000)
    (tmp_path / "cells.graft").write_text("".join(f"set-cell w {k * 250} {k}\n" for k in range(1000)))
    out = tmp_path / "out.onnx"
    # Each copy would be a file that stays open.
    graft("edit", model, "--recipe", tmp_path / "cells.graft", "-o", out, preexec_fn=allow_few_files)
    y = run_reference(out, x=np.zeros(250_000, np.float32))["y"]
    assert (y[::250].tolist(), y.sum()) == (list(range(1000)), sum(range(1000)))
