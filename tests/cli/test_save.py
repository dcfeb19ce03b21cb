import os
import resource
import signal
import subprocess
import time

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from support import BINARY, floats, run_reference, weights_of, write_model

X = floats(1, 64)
WEIGHTS = {"v": floats(64, 64, seed=1), "w": floats(64, 64, seed=2)}
LAYERS = "g (float[1, 64] x) => (float[1, 64] y) { [first] a = MatMul (x, v)\n [second] y = MatMul (a, w) }"
Y = X @ WEIGHTS["v"] @ WEIGHTS["w"]


@pytest.fixture
def inline(tmp_path):
    return write_model(tmp_path, LAYERS, **WEIGHTS)


@pytest.fixture
def external(inline):
    onnx.save(onnx.load(inline), inline, save_as_external_data=True, location="weights.bin", size_threshold=0)
    return inline


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def assert_computes(path, wanted=Y):
    np.testing.assert_allclose(run_reference(path, x=X)["y"], wanted, rtol=1e-4, atol=1e-4)


def test_unknown_fields_and_every_form_of_storage_survive(graft, inline, tmp_path):
    model = onnx.load(inline)
    count = 2000
    model.graph.initializer.extend([
        helper.make_tensor("floats", TensorProto.FLOAT, [count], np.arange(count)),
        helper.make_tensor("halves", TensorProto.FLOAT16, [count], np.arange(count)),
        helper.make_tensor("negative", TensorProto.INT64, [count], -np.arange(count)),
        helper.make_tensor("strings", TensorProto.STRING, [count], [b"\xff\xfe"] * count),
        TensorProto(name="future", data_type=99, dims=[count], raw_data=bytes(count)),
    ])
    indices = helper.make_tensor("", TensorProto.INT64, [count], np.arange(count))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(helper.make_tensor("sparse", 1, [count], np.ones(count)), indices, [9999]))
    model.graph.node.append(helper.make_node("Constant", [], ["big"], value=onnx.numpy_helper.from_array(floats(40, 40))))
    model.graph.value_info.append(helper.make_tensor_value_info("long gone", 1, [-1]))
    model.training_info.add().algorithm.initializer.append(model.graph.initializer[0])
    # Field 1000 as bytes, and field 1001 as a group.
    unknown = b"\xc2\x3e\x03new" + b"\xcb\x3e\x08\x01\xcc\x3e"
    for message in (model, model.graph, *model.graph.node, *model.graph.initializer, *model.graph.input, model.graph.node[2].attribute[0]):
        message.MergeFromString(unknown)
    onnx.save(model, inline)
    graft("edit", inline, "-o", tmp_path / "copy.onnx")
    assert (tmp_path / "copy.onnx").read_bytes() == inline.read_bytes()


@pytest.mark.parametrize("ir_version", range(3, 14))
def test_the_ir_version_is_kept(graft, tmp_path, ir_version):
    source = write_model(tmp_path, "g (float[1] x) => (float[1] y) { y = Relu (x) }", f'ir_version: {ir_version}, opset_import: ["" : 9]')
    assert onnx.load(graft.edit(source, "rename y z")).ir_version == ir_version


def test_saving_over_the_model_keeps_its_weights_and_permissions(graft, inline, tmp_path):
    inline.chmod(0o640)
    graft("edit", inline, "-o", inline, "-e", "rename a a_much_longer_name")
    assert_computes(inline)
    assert (names(tmp_path), inline.stat().st_mode & 0o777) == (["model.onnx"], 0o640)


def test_saving_in_place_leaves_the_data_file_alone(graft, external, tmp_path):
    before = (tmp_path / "weights.bin").stat()
    graft("edit", external, "-o", external, "-e", "remove second --bypass")
    after = (tmp_path / "weights.bin").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert_computes(external, X @ WEIGHTS["v"])


def test_a_copy_has_data_of_its_own(graft, external, tmp_path):
    copy = tmp_path / "copy.onnx"
    for _ in range(3):
        graft("edit", external, "-o", copy)
    (tmp_path / "weights.bin").unlink()
    assert len({data.stat().st_size for data in tmp_path.glob("copy*.data")}) == 1
    assert_computes(copy)


def test_a_data_file_that_graft_did_not_write_is_never_touched(graft, external, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    for name in ("weights.bin", "copy.onnx.data"):
        (other / name).write_text("someone else's")
    for _ in range(2):
        graft("edit", external, "-o", other / "copy.onnx")
    assert [(other / name).read_text() for name in ("weights.bin", "copy.onnx.data")] == ["someone else's"] * 2
    assert_computes(other / "copy.onnx")


def test_a_removed_weight_does_not_travel_in_the_data_file(graft, external, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    graft("edit", external, "-o", other / "small.onnx", "-e", "remove first --bypass")
    assert (other / "small.onnx.data").read_bytes() == WEIGHTS["w"].tobytes()


def test_the_hugging_face_cache_layout_runs_and_is_not_written_through(graft, external, tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots" / "main"
    blobs.mkdir()
    snapshot.mkdir(parents=True)
    for name, digest in (("model.onnx", "aa"), ("weights.bin", "bb")):
        (tmp_path / name).rename(blobs / digest)
        (snapshot / name).symlink_to(f"../../blobs/{digest}")
    before = {path.name: path.read_bytes() for path in blobs.iterdir()}
    np.save(tmp_path / "x.npy", X)
    graft("run", snapshot / "model.onnx", "--input", f"x={tmp_path / 'x.npy'}", "-o", tmp_path / "y.npz")
    np.testing.assert_allclose(np.load(tmp_path / "y.npz")["y"], Y, rtol=1e-4, atol=1e-4)
    graft("edit", snapshot / "model.onnx", "-o", snapshot / "model.onnx", "-e", "rename a b")
    assert {path.name: path.read_bytes() for path in blobs.iterdir()} == before
    assert_computes(snapshot / "model.onnx")


@pytest.mark.parametrize("model", ["inline", "external"])
def test_a_full_disk_leaves_the_old_files_whole(graft, tmp_path, request, model):
    source = request.getfixturevalue(model)
    (tmp_path / "old.onnx").write_text("the old model")
    before = names(tmp_path)

    def fill_up():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "Cannot write" in graft.refuses("edit", source, "-o", tmp_path / "old.onnx", preexec_fn=fill_up)
    assert (names(tmp_path), (tmp_path / "old.onnx").read_text()) == (before, "the old model")


def test_a_model_with_missing_weights_is_saved_only_in_its_own_folder(graft, external, tmp_path):
    os.rename(tmp_path / "weights.bin", tmp_path / "away")
    (tmp_path / "other").mkdir()
    assert "weights.bin" in graft.refuses("edit", external, "-o", tmp_path / "other" / "model.onnx")
    assert "weights.bin" in graft("edit", external, "-o", external, "-e", "rename a b").stderr
    os.rename(tmp_path / "away", tmp_path / "weights.bin")
    assert_computes(external)


def test_folders_with_spaces_and_chinese_names_work(graft, external, tmp_path):
    folder = tmp_path / "我的 模型"
    folder.mkdir()
    graft("edit", external, "-o", folder / "副本 1.onnx")
    assert "float32 1×64" in graft("run", folder / "副本 1.onnx").stdout


def test_a_model_is_not_saved_over_its_own_data_file(graft, external, tmp_path):
    assert "holds the model's weights" in graft.refuses("edit", external, "-o", tmp_path / "weights.bin")
    assert_computes(external)


def test_a_kill_at_any_point_of_a_save_leaves_one_whole_model(graft, tmp_path):
    model = write_model(tmp_path, "g (float[2000] x) => (float[2000] y) { y = MatMul (x, w) }", w=np.ones((2000, 2000), np.float32))
    graft("edit", model, "-o", model, "--external-data")
    command = [BINARY, "edit", model, "-o", model, "-e", "scale-weight w -1"]
    start = time.monotonic()
    subprocess.run(command, env=graft.env, check=True)
    whole = time.monotonic() - start
    for share in np.random.default_rng(1).uniform(0.3, 1, 15):
        with subprocess.Popen(command, env=graft.env) as process:
            time.sleep(whole * share)
            process.kill()
        assert np.unique(weights_of(model)["w"]).tolist() in ([1], [-1])
