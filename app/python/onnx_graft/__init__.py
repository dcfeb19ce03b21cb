"""Look at, edit and run ONNX models with Graft.

    import onnx_graft as graft

    model = graft.open("model.onnx")
    model.set_batch("batch")
    model.values["logits"].shape
    model.save("out.onnx")

Each open model lives in a Graft process of its own, so this package loads no native code.
"""

from ._editing import Edit
from ._errors import Crashed, Error, GraftWarning, NotFound, Refused, RunError
from ._model import Model, open
from ._parts import Block, Graph, Node, Value
from ._picture import Picture
from ._recording import record

__all__ = [
    "Block",
    "Crashed",
    "Edit",
    "Error",
    "GraftWarning",
    "Graph",
    "Model",
    "Node",
    "NotFound",
    "Picture",
    "Refused",
    "RunError",
    "Value",
    "open",
    "record",
]
