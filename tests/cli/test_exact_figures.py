"""What graft run says of integers, against Python's own, which have no limit."""

from fractions import Fraction

import numpy as np
import pytest

from support import write_model


@pytest.mark.parametrize(
    "kind, numbers",
    [
        ("int32", [123456, 123459]),
        ("int64", [2**53 + 1, 2**53 + 2]),
        ("int64", [-(2**63), -(2**63) + 7, -(2**62) - 1, 2**63 - 2]),
        ("uint64", [2**64 - 1, 2**64 - 2]),
        ("float", [1234567, 1234569]),
    ],
)
def test_the_summary_of_a_run_has_every_digit(graft, tmp_path, kind, numbers):
    model = write_model(tmp_path, f"g ({kind}[N] x) => ({kind}[N] y) {{ y = Identity (x) }}")
    np.save(tmp_path / "x.npy", np.array(numbers, "float32" if kind == "float" else kind))
    words = graft("run", model, "--input", f"x={tmp_path / 'x.npy'}").stdout.split()
    said = {name: words[words.index(name) + 1] for name in ("min", "mean", "max")}
    assert (said["min"], said["max"]) == (str(min(numbers)), str(max(numbers)))
    assert Fraction(said["mean"]) == Fraction(sum(numbers), len(numbers))
