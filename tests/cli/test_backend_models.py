"""The test models that come with the onnx package."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from support import read_tensor

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"


@pytest.mark.parametrize("name", ["cast_INT2_to_FLOAT", "cast_FLOAT_to_UINT2", "dequantizelinear_uint2", "dequantizelinear_int4", "attention_4d_fp16_expanded"])
def test_types_that_the_runtime_is_awkward_with_run(graft, tmp_path, name):
    folder = NODE_TESTS / f"test_{name}"
    graft("run", folder / "model.onnx", "--inputs", folder / "test_data_set_0", "-o", tmp_path)
    got, wanted = (read_tensor(where / "output_0.pb")[1] for where in (tmp_path, folder / "test_data_set_0"))
    assert got.dtype == wanted.dtype
    np.testing.assert_allclose(got.astype(float), wanted.astype(float), atol=2e-3)
