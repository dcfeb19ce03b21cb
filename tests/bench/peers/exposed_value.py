"""The usual way to see an inner value: load the model, make the value an output, save, and run."""

import sys

import numpy as np
import onnx
import onnxruntime


def main(source: str, target: str) -> None:
    model = onnx.load(source)
    value = next(node.output[0] for node in model.graph.node if node.op_type == "MatMul")
    model.graph.output.add(name=value)
    onnx.save(model, target, save_as_external_data=True)
    del model
    session = onnxruntime.InferenceSession(target)
    feeds = {each.name: np.ones([dim if isinstance(dim, int) else int(dim != "past") for dim in each.shape], np.float32) for each in session.get_inputs()}
    print(session.run([value], feeds)[0].max(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
