"""Arrays as people save them: of another type, without an axis, in archives and in tables."""

import numpy as np
import pytest

from support import weights_of, write_model


def passing(folder, declared):
    return write_model(folder, f"g ({declared} x) => ({declared} y) {{ y = Identity (x) }}")


def run(graft, model, *arguments):
    """The output, and the notes."""
    notes = graft("run", model, "-o", model.with_name("out.npz"), *arguments).stderr
    return np.load(model.with_name("out.npz"))["y"], notes


def saved(folder, array):
    np.save(folder / "x.npy", array)
    return "--input", f"x={folder / 'x.npy'}"


@pytest.mark.parametrize(
    "declared, array, dtype",
    [
        ("float", np.array([0.1, -1e-60, np.inf, np.nan]), np.float32),
        ("float16", np.array([0.1, 65504, -2, 0], np.float32), np.float16),
        ("float", np.array([1, -2, 2**24, 2**40]), np.float32),
        ("int64", np.array([1, -2, 3, 2**31 - 1], ">i4"), np.int64),
        ("int32", np.array([1.0, -2.0, 3.0, 2.0**30]), np.int32),
        ("bool", np.array([1, 0, 0, 1]), bool),
        ("int64", np.array([True, False, False, True]), np.int64),
    ],
)
def test_another_element_type_is_converted_as_numpy_does(graft, tmp_path, declared, array, dtype):
    got, notes = run(graft, passing(tmp_path, f"{declared}[4]"), *saved(tmp_path, array))
    np.testing.assert_array_equal(got, array.astype(dtype), strict=True)
    assert f"holds {array.dtype.name} 4" in notes


@pytest.mark.parametrize(
    "declared, array, value",
    [
        ("int64", [1.0, 2.5], "2.5"),
        ("int64", [1.0, np.nan], "nan"),
        ("int32", [1, 2**40], "1099511627776"),
        ("uint8", [1, -1], "-1"),
        ("float", [1, 2**24 + 1], "16777217"),
        ("double", [1, 2**53 + 1], "9007199254740993"),
        ("float", [np.inf, 1e39], "1e+39"),
        ("float16", [1.0, 70000.0], "70000"),
        ("bool", [1, 2], "2"),
    ],
)
def test_a_value_that_the_type_cannot_hold_is_named(graft, tmp_path, declared, array, value):
    message = graft.refuses("run", passing(tmp_path, f"{declared}[2]"), *saved(tmp_path, np.array(array)))
    assert f"cannot hold the value {value} at [1]" in message


def test_a_typed_number_does_not_become_infinite(graft, tmp_path):
    assert "cannot hold the value 70000" in graft.refuses(
        "run", passing(tmp_path, "float16[2]"), "--input-value", "x=1, 70000"
    )


@pytest.mark.parametrize(
    "declared, given, wanted",
    [
        ("[1, 8]", (8,), (1, 8)),
        ("[N, S]", (8,), (1, 8)),
        ("[N, 1]", (8,), (8, 1)),
        ("[N, 1, 4, 5]", (4, 5), (1, 1, 4, 5)),
        ("[N, 1, 4, 5]", (6, 4, 5), (6, 1, 4, 5)),
        ("[N, H, W, 1]", (4, 5), (1, 4, 5, 1)),
        ("[time, batch, 3]", (5, 3), (5, 1, 3)),
        ("[3, 4]", (1, 3, 4), (3, 4)),
    ],
)
def test_axes_of_size_one_are_added_or_dropped(graft, tmp_path, declared, given, wanted):
    array = np.asfortranarray(np.arange(np.prod(given)).reshape(given).astype(">f8"))
    got, _ = run(graft, passing(tmp_path, f"float{declared}"), *saved(tmp_path, array))
    np.testing.assert_array_equal(got, array.reshape(wanted).astype(np.float32), strict=True)


def test_a_shape_that_is_ambiguous_or_transposed_is_refused_with_the_cause(graft, tmp_path):
    message = graft.refuses("run", passing(tmp_path, "float[N, C, H, W]"), *saved(tmp_path, np.zeros((4, 5))))
    assert "could be meant as 1×1×4×5 or as 1×4×5×1" in message
    message = graft.refuses("run", passing(tmp_path, "float[1, 3, 4, 5]"), *saved(tmp_path, np.zeros((4, 5, 3))))
    assert "channels are on another axis" in message


@pytest.mark.parametrize("option, prefix", [("--inputs", ""), ("--input", "x=")])
@pytest.mark.parametrize("name", ["x", "image", "arr_0"])
def test_an_archive_may_hold_labels_too(graft, tmp_path, option, prefix, name):
    with open(tmp_path / "sample.NPZ", "wb") as file:
        np.savez_compressed(file, label=np.array([None, "cat"]), **{name: [1.0, 2.0]})
    got, _ = run(graft, passing(tmp_path, "float[1, 2]"), option, f"{prefix}{tmp_path / 'sample.NPZ'}")
    assert got.tolist() == [[1, 2]]


def test_an_array_that_may_be_meant_for_an_input_is_not_passed_over(graft, tmp_path):
    model = write_model(tmp_path, "g (float[2] left, float[2] right) => (float[2] y) { y = Sub (left, right) }")
    archive = tmp_path / "sample.npz"
    np.savez(archive, left=[5, 7], rigth=[1, 2])
    assert 'no input "rigth"' in graft.refuses("run", model, "--inputs", archive)
    assert "holds the arrays left, rigth" in graft.refuses("run", model, "--input", f"right={archive}")
    np.savez(archive, left=[5, 7], right=[1, 2], file_names=["a", "b"])
    got, notes = run(graft, model, "--inputs", archive)
    assert got.tolist() == [4, 5] and "file_names" in notes


@pytest.mark.parametrize(
    "content",
    [
        b"1.5,-2,3\n4,5,6e1\n",
        b'\xef\xbb\xbf"1.5","-2","3",,\r\n"4","5","60",,\r\n,,,,\r\n',
        b"1,5;-2;3\r4;5;60\r",
        "1.5\t\u22122\t3\r\n4\t5\t60\r\n".encode("utf-16"),
        b"# numpy.savetxt\n1.5e+00 -2e+00  3e+00\n4e+00 5e+00 6e+01\n",
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(graft, tmp_path, content):
    (tmp_path / "x.csv").write_bytes(content)
    got, _ = run(graft, passing(tmp_path, "float[N, 3]"), "--input", f"x={tmp_path / 'x.csv'}")
    assert got.tolist() == [[1.5, -2, 3], [4, 5, 60]]


@pytest.mark.parametrize(
    "content, cause",
    [
        ("a,b\n1,2\n", 'line 1: "a" is not a number'),
        ("1,2\n3\n", "line 2: It has 1 number"),
        ("1,,2\n", "empty cells"),
        ("1,2\n#DIV/0!,3\n", "line 2"),
    ],
)
def test_a_table_with_more_than_numbers_is_refused_at_its_line(graft, tmp_path, content, cause):
    (tmp_path / "x.csv").write_text(content)
    assert cause in graft.refuses("run", passing(tmp_path, "float[N, M]"), "--input", f"x={tmp_path / 'x.csv'}")


def test_an_exported_table_is_imported_again(graft, tmp_path):
    weight = np.arange(24, dtype=np.float32).reshape(2, 3, 4) / 7
    model = write_model(tmp_path, "g (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = Add (x, w) }", w=weight)
    graft("weight", model, "w", "-o", tmp_path / "w.csv")
    edited = graft.edit(model, "fill-weight w 0", f"import-weight w {tmp_path / 'w.csv'}")
    np.testing.assert_array_equal(weights_of(edited)["w"], weight, strict=True)


def test_freeze_takes_an_array_as_a_run_does(graft, tmp_path):
    model = write_model(tmp_path, "g (float[1, 2] x, float[1, 2] k) => (float[1, 2] y) { y = Add (x, k) }")
    np.save(tmp_path / "k.npy", [0.5, 2.0])
    frozen = weights_of(graft.edit(model, f"freeze k --file {tmp_path / 'k.npy'}"))["k"]
    np.testing.assert_array_equal(frozen, np.float32([[0.5, 2]]), strict=True)
