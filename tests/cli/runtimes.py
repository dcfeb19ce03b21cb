"""The other builds of ONNX Runtime that `./dev test` installs."""

import numpy as np
import pytest

from support import ROOT


def runtime(name):
    folder = ROOT / ".deps/runtimes" / name
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent; ./dev test installs it")
    return ["--runtime", folder]


def openvino():
    return [*runtime("openvino"), "--provider", "OpenVINO"]


def outputs_of(graft, model, *options, **feeds):
    np.savez(model.with_name("in.npz"), **feeds)
    graft("run", model, "--inputs", model.with_name("in.npz"), "-o", model.with_name("out.npz"), *options)
    return dict(np.load(model.with_name("out.npz")))
