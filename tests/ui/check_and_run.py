"""Passes MODEL through ONNX's checker, runs it on INPUT.npy in ONNX Runtime, and prints its first output."""

import sys

import numpy as np
import onnx
import onnxruntime

model, input_file = sys.argv[1:]
onnx.checker.check_model(model, full_check=True)
session = onnxruntime.InferenceSession(model)
print(*session.run(None, {session.get_inputs()[0].name: np.load(input_file)})[0].ravel())
