import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from support import BINARY, floats, read_tensor, write_model

SUM = "g (float[N, 3] a, float[N, 3] b) => (float[N, 3] y) { [minus] d = Sub (a, b)\n [root] r = Sqrt (d)\n [end] y = Neg (r) }"
A, B = abs(floats(2, 3)) + 5, floats(2, 3, seed=1)


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path, SUM)


def identity(folder, kind):
    return write_model(folder, f"g ({kind}[A, B, C] x) => ({kind}[A, B, C] y) {{ y = Identity (x) }}")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind, code", [("float", "<f4"), ("float", ">f4"), ("double", ">f8"), ("float16", ">f2"), ("int64", ">i8"), ("uint8", "u1"), ("bool", "?"), ("string", ">U3")])
def test_npy_in_any_byte_order_and_layout_comes_back_the_same(graft, tmp_path, kind, code, order):
    array = np.arange(24).reshape(2, 3, 4).astype(code, order=order)
    np.save(tmp_path / "x.npy", array)
    (tmp_path / "x.npy").rename(tmp_path / "X.NPY")
    graft("run", identity(tmp_path, kind), "--input", f"x={tmp_path / 'X.NPY'}", "-o", tmp_path / "out.npz")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y"], array)


def test_large_and_empty_tensors_cross_to_the_worker_and_back(graft, tmp_path):
    for array in (floats(100, 100, 100), floats(2, 0, 3)):
        np.savez_compressed(tmp_path / "in.npz", x=array)
        graft("run", identity(tmp_path, "float"), "--inputs", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
        np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y"], array, strict=True)


@pytest.mark.parametrize("files", [[("b", B), ("a", A)], [("", A), ("", B)], [("old_a", A), ("old_b", B)]])
def test_a_folder_is_matched_by_name_else_by_position(graft, model, tmp_path, files):
    for k, (name, array) in enumerate(files):
        onnx.save_tensor(numpy_helper.from_array(array, name), tmp_path / f"input_{k}.pb")
    graft("run", model, "--inputs", tmp_path, "--value", "d", "-o", tmp_path / "out")
    (first, y), (second, d) = (read_tensor(tmp_path / "out" / f"output_{k}.pb") for k in range(2))
    assert (first, second) == ("y", "d")
    np.testing.assert_allclose(y, -np.sqrt(A - B), rtol=1e-6)
    np.testing.assert_allclose(d, A - B)


def test_a_folder_of_sets_gives_a_folder_of_results(graft, model, tmp_path):
    for index in range(2):
        (tmp_path / "sets" / f"set_{index}").mkdir(parents=True)
        for k, array in enumerate((A + index, B)):
            onnx.save_tensor(numpy_helper.from_array(array), tmp_path / "sets" / f"set_{index}" / f"input_{k}.pb")
    graft("run", model, "--inputs", tmp_path / "sets", "-o", tmp_path / "out")
    np.testing.assert_allclose(read_tensor(tmp_path / "out/set_1/output_0.pb")[1], -np.sqrt(A + 1 - B), rtol=1e-6)


def test_generated_inputs_follow_the_seed_the_sizes_and_the_given_inputs(graft, model, tmp_path):
    def generated(*arguments):
        graft("run", model, "--value", "b", "--all", "-o", tmp_path / "out.npz", *arguments)
        with np.load(tmp_path / "out.npz") as archive:
            assert list(archive) == ["y", "b", "d", "r"]
            return archive["b"]

    np.save(tmp_path / "a.npy", A)
    assert generated("--dim", "N=5").shape == (5, 3)
    assert generated("--input", f"a={tmp_path / 'a.npy'}").shape == (2, 3)
    assert np.array_equal(generated("--seed", 1), generated("--seed", 1))
    assert not np.array_equal(generated("--seed", 1), generated("--seed", 2))


def test_break_nan_names_the_first_node_and_ignores_inf(graft, model, tmp_path):
    np.savez(tmp_path / "nan.npz", a=B, b=A)
    np.savez(tmp_path / "inf.npz", a=A * np.inf, b=B)
    assert 'Sqrt "root"' in graft("run", model, "--inputs", tmp_path / "nan.npz", "--break", "nan", code=1).stdout
    assert "Inf 6" in graft("run", model, "--inputs", tmp_path / "inf.npz", "--break", "nan").stdout


def test_wrong_inputs_are_told_with_what_was_expected(graft, model, tmp_path):
    path = tmp_path / "a.npy"
    for array, held in ((np.full((2, 3), 1e300), "float64 2×3"), (A.T, "float32 3×2")):
        np.save(path, array)
        assert f'holds {held}, but the input "a" takes float32 N×3' in graft.refuses("run", model, "--input", f"a={path}")
    assert "Its inputs are: a, b" in graft.refuses("run", model, "--input", f"c={path}")
    assert "There are: N" in graft.refuses("run", model, "--dim", "M=1")
    path.write_bytes(path.read_bytes()[:-4])
    assert "truncated" in graft.refuses("run", model, "--input", f"a={path}")
    np.save(path, np.array([None]))
    assert "pickled" in graft.refuses("run", model, "--input", f"a={path}")


@pytest.mark.parametrize("how", [[], ["--step"]])
def test_a_failing_kernel_is_named_as_the_user_named_it(graft, tmp_path, how):
    path = write_model(tmp_path, 'g (float[N] x) => (float[2, 2] y) <int64[2] s = {2, 2}> { t = Relu (x)\n ["my reshape"] y = Reshape (t, s) }')
    message = graft.refuses("run", path, "--dim", "N=3", *how)
    assert 'Reshape "my reshape"' in message and "cannot be reshaped" in message
    assert "graft_node" not in message and ".h:" not in message


@pytest.mark.parametrize("how", [[], ["--step"]])
def test_the_runtimes_traps_are_avoided(graft, tmp_path, how):
    """Left to itself it merges overloads, trusts stale shapes, refuses equal node names and takes no empty sequence."""
    header = '<domain: "local", opset_import: ["" : 18], overload: "{}">'
    path = write_model(tmp_path, """g (float[N] x) => (float[N] a, float[N] b, int64[1] size, int64 length) <float[3] a2> {
        [same] a = local.F:one (x)
        [same] b = local.F:two (x)
        a2 = Relu (x)
        size = Shape (a2)
        none = SequenceEmpty ()
        one = SequenceInsert (none, x)
        length = SequenceLength (one) }""" + header.format("one") + "F (x) => (y) { y = Neg (x) }" + header.format("two") + "F (x) => (y) { y = Abs (x) }")
    np.save(tmp_path / "x.npy", np.float32([1, -2]))
    graft("run", path, "--input", f"x={tmp_path / 'x.npy'}", "-o", tmp_path / "out.npz", *how)
    assert {name: array.tolist() for name, array in np.load(tmp_path / "out.npz").items()} == {"a": [-1, 2], "b": [1, 2], "size": [2], "length": 1}


def test_the_worker_ends_and_cleans_up_when_graft_is_killed(graft, tmp_path):
    path = write_model(tmp_path, """g (bool go) => (bool y) { y = Loop ("", go, go) <
        body = b (int64 i, bool c, bool v) => (bool d, bool w) { d = Identity (c)\n w = Identity (v) }> }""")

    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with subprocess.Popen([BINARY, "run", path], env=graft.env) as process:
        wait_until(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text)
        runs = Path(graft.env["HOME"]) / ".cache/graft/runs"
        assert any(runs.iterdir())
        time.sleep(0.5)
        process.kill()
    wait_until(lambda: not any(runs.iterdir()))
