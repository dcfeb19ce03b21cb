"""A net that was traced at one size and resized must equal the same net traced at the other."""

import re
import shutil

import numpy as np
import onnx
import pytest

from support import assert_close, assert_same_outputs, declared_shape, floats, run_reference, write_model
from traced_nets import MAPS, PICTURES, SEQUENCES, ints

# The shape of the input, with the sizes before and after. A square is the hardest start.
KINDS = [
    (MAPS, "1,4,{},{}", (12, 12), (24, 36)),
    (PICTURES, "1,{},{},4", (12, 12), (17, 22)),
    (SEQUENCES, "1,{},8", (10,), (23,)),
]
NETS = {name: (build, *rest) for nets, *rest in KINDS for name, build in nets.items()}
# Nothing in these tells what the constant would be at another size.
CONSTANTS_TO_CHANGE = {
    "learned_positions": "k",
    "scaled_flow": "sides",
    "scaled_priors": "priors",
    "covariance": "count",
}


def traced(folder, name, sizes):
    build, shape = NETS[name][:2]
    text, constants = build(*sizes)
    folder.mkdir()
    path = write_model(folder, f"g (float[{shape.format(*sizes)}] x) => (float[] y) {{ {text} }}", **constants)
    return path, [int(size) for size in shape.format(*sizes).split(",")]


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("name", NETS)
def test_a_resized_net_equals_the_one_traced_at_that_size(graft, tmp_path, name, named):
    shape, old, new = NETS[name][1:]
    source, _ = traced(tmp_path / "old", name, old)
    wanted, dims = traced(tmp_path / "new", name, new)
    command = "set-shape x " + shape.format(*("hw" if named else new))
    if name in CONSTANTS_TO_CHANGE:
        said = graft.refuses("edit", source, "-o", source, "-e", command)
        assert f'constant "{CONSTANTS_TO_CHANGE[name]}"' in said and re.search("import-weight|set-const", said)
    elif named and name == "pyramid_of_pools":
        assert "takes a fixed size" in graft.refuses("edit", source, "-o", source, "-e", command)
    else:
        assert_same_outputs(graft.edit(source, command), wanted, x=floats(*dims))


@pytest.mark.parametrize("name", NETS)
def test_each_sample_of_a_batch_gets_what_it_got_alone(graft, tmp_path, name):
    source, dims = traced(tmp_path / "old", name, NETS[name][2])
    samples = [floats(*dims, seed=seed) for seed in range(7)]
    wanted = np.concatenate([run_reference(source, x=sample)["y"] for sample in samples])
    assert_close(run_reference(graft.edit(source, "set-batch n"), x=np.concatenate(samples)), {"y": wanted})


def assert_takes_batches(source, edited, batch_axes, make):
    samples = [
        {name: make(declared_shape(info), seed) for name, info in inputs_of(source).items()} for seed in range(5)
    ]
    together = {name: np.concatenate([each[name] for each in samples], axis) for name, axis in batch_axes.items()}
    alone = [run_reference(source, **sample) for sample in samples]
    for name, got in run_reference(edited, **together).items():
        axis = [size != single for size, single in zip(got.shape, alone[0][name].shape, strict=True)].index(True)
        assert_close({name: got}, {name: np.concatenate([each[name] for each in alone], axis)})


def inputs_of(path):
    graph = onnx.load(path).graph
    weights = {tensor.name for tensor in graph.initializer}
    return {info.name: info for info in graph.input if info.name not in weights}


def test_an_assignment_to_a_slice_takes_a_batch(graft, tmp_path):
    text = "g (float[1, 4] x) => (float[1, 4] y) { a = Slice (x, start, end, axes) y = ScatterND (x, places, a) }"
    source = write_model(tmp_path, text, start=ints(2), end=ints(4), axes=ints(1), places=np.array([[[0, 0], [0, 1]]]))
    assert_takes_batches(
        source, graft.edit(source, "set-batch n"), {"x": 0}, lambda dims, seed: floats(*dims, seed=seed)
    )


def test_a_streaming_model_takes_a_batch_once_its_caches_name_theirs(graft, shared, tmp_path):
    source = shutil.copy(shared.parent / "faults" / "gtcrn.onnx", tmp_path / "model.onnx")
    shapes = dict(mix="n,257,1,2", conv_cache="2,n,16,16,33", tra_cache="2,3,1,n,16", inter_cache="2,n,33,16")
    edited = graft.edit(source, *(f"set-shape {name} {shape}" for name, shape in shapes.items()))
    axes = {name: shape.split(",").index("n") for name, shape in shapes.items()}
    assert_takes_batches(source, edited, axes, lambda dims, seed: floats(*dims, seed=seed))


def test_features_that_came_as_vectors_get_a_row_for_each_sample(graft, shared, tmp_path):
    source = shutil.copy(shared.parent / "faults" / "coreml-bike.onnx", tmp_path / "model.onnx")
    edited = tmp_path / "out.onnx"
    graft("edit", source, "-o", edited, "-e", "set-batch n")
    assert_takes_batches(source, edited, dict.fromkeys(inputs_of(source), 0), lambda dims, seed: np.full(dims, seed))


@pytest.mark.parametrize(
    "text, constants",
    [
        ("y = Slice (x, a, b, c)", dict(a=ints(6), b=ints(99), c=ints(1))),
        ("y = GatherND (x, a)", dict(a=np.array([[0, 0], [0, 5], [0, 11]]))),
        ("f = ArgMax <axis = 1> (x) y = Mod (f, a)", dict(a=ints(12))),
    ],
)
def test_a_place_that_may_have_come_from_the_old_size_is_refused(graft, tmp_path, text, constants):
    kind = "int64" if "Mod" in text else "float"
    source = write_model(tmp_path, f"g (float[1, 12, 8] x) => ({kind}[] y) {{ {text} }}", **constants)
    assert "set-const @y" in graft.refuses("edit", source, "-o", source, "-e", "set-shape x 1,20,8")
