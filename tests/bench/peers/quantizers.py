"""The other quantizers, as their users call them, and the one judge of all results. Each prints one line of JSON.

Usage: quantizers.py make TOOL MODEL SAMPLES OUT | quantizers.py judge KIND MODEL SAMPLES OTHER...
"""

import csv
import json
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import transformers
from PIL import Image

Feeds = dict[str, Any]


def session_of(path: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options)


def rows_of(samples: Path) -> list[dict[str, str]]:
    if samples.is_dir():
        return [{"file": str(path)} for path in sorted(samples.iterdir())]
    return list(csv.DictReader(samples.open(encoding="utf-8", newline="")))


def feeds_of(model: Path, samples: Path) -> Iterator[Feeds]:
    """Through the original processors. A row with two texts gives two."""
    ports = session_of(model).get_inputs()
    rows = rows_of(samples)
    if "file" in rows[0]:
        processor = transformers.AutoImageProcessor.from_pretrained(model.parent)
        height, width = ports[0].shape[2:]
        sizing = (
            {}
            if getattr(processor, "crop_size", None) or height == width
            else {"size": {"height": height, "width": width}}
        )
        for row in rows:
            picture = Image.open(samples.parent / row["file"]).convert("RGB")
            yield {ports[0].name: processor(picture, return_tensors="np", **sizing)["pixel_values"]}
        return
    tokenizer = transformers.AutoTokenizer.from_pretrained(model.parent)
    for text in (text for row in rows for column, text in row.items() if column.endswith("text")):
        encoded = dict(tokenizer(text, return_tensors="np"))
        encoded["position_ids"] = np.arange(encoded["input_ids"].size)[None]
        empty_caches = {
            port.name: np.zeros((1, port.shape[1], 0, port.shape[3]), "f")
            for port in ports
            if port.name.startswith("past")
        }
        yield {port.name: (encoded | empty_caches)[port.name] for port in ports}


def make(tool: str, model: Path, samples: Path, out: Path) -> dict[str, float]:
    start = time.perf_counter()
    if tool == "nncf":
        import nncf

        onnx.save(nncf.quantize(onnx.load(model), nncf.Dataset(list(feeds_of(model, samples)))), out)
    elif tool == "int4":
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        quantizer = MatMulNBitsQuantizer(
            onnx.load(model), block_size=32, accuracy_level=4, op_types_to_quantize=("MatMul", "Gather")
        )
        quantizer.process()
        result = quantizer.model.model
        # It stamps opset 21 without converting the nodes, which leaves an older export invalid.
        result.opset_import[0].version = onnx.load(model, load_external_data=False).opset_import[0].version
        onnx.save(result, out)
    else:
        from onnxruntime.quantization import quantize_dynamic

        quantize_dynamic(
            model, out, per_channel=tool == "dynamic-per-channel", op_types_to_quantize=["MatMul", "Gather"]
        )
    return {"seconds": time.perf_counter() - start}


def cosine(a: Any, b: Any) -> float:
    return float(a.ravel() @ b.ravel() / np.linalg.norm(a) / np.linalg.norm(b))


def surprise_of(logits: Any, ids: Any) -> Any:
    logits = logits[0, :-1] - logits[0, :-1].max(1, keepdims=True)
    return np.log(np.exp(logits).sum(1)) - logits[range(ids.size - 1), ids[0, 1:]]


def confident_boxes(logits: Any, boxes: Any) -> list[tuple[int, float, Any]]:
    scores = np.exp(logits[0]) / np.exp(logits[0]).sum(1, keepdims=True)
    corners = np.concatenate([boxes[0, :, :2] - boxes[0, :, 2:] / 2, boxes[0, :, :2] + boxes[0, :, 2:] / 2], 1)
    return [
        (int(row[:-1].argmax()), float(row[:-1].max()), box)
        for row, box in zip(scores, corners, strict=True)
        if row[:-1].max() > 0.5
    ]


def overlap(a: Any, b: Any) -> float:
    shared = np.prod(np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None))
    return float(shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared))


def box_figures(expected: list[Any], found: list[Any]) -> dict[str, float]:
    """For each box of the float model, the one of its class that overlaps it most."""
    matches = []
    for before, after in zip(expected, found, strict=True):
        for label, score, box in before:
            candidates = [(overlap(box, other), abs(score - own)) for kind, own, other in after if kind == label]
            matches.append(max(candidates, default=(0.0, 0.0)))
    kept = [match for match in matches if match[0] >= 0.5]
    return {
        "boxes kept": len(kept) / len(matches),
        "their overlap": statistics.fmean(match[0] for match in kept),
        "change of score": statistics.fmean(match[1] for match in kept),
    }


def answers_of(kind: str, path: Path, feeds: list[Feeds]) -> list[Any]:
    session = session_of(path)
    names = [port.name for port in session.get_outputs()[: 2 if kind == "boxes" else 1]]
    readers: dict[str, Any] = {
        "classes": lambda outputs, feed: int(outputs[0].argmax()),
        "embedding": lambda outputs, feed: outputs[0],
        "pairs": lambda outputs, feed: outputs[0][0].mean(0),
        "text": lambda outputs, feed: surprise_of(outputs[0], feed["input_ids"]),
        "boxes": lambda outputs, feed: confident_boxes(*outputs),
    }
    return [readers[kind](session.run(names, feed), feed) for feed in feeds]


def figures_of(kind: str, expected: list[Any], found: list[Any], samples: Path) -> dict[str, float]:
    if kind == "classes":
        return {"same answer": float(np.mean(np.equal(expected, found)))}
    if kind == "text":
        return {
            "perplexity over float's": float(np.exp(np.concatenate(found).mean() - np.concatenate(expected).mean()))
        }
    if kind == "boxes":
        return box_figures(expected, found)
    figures = {"cosine": statistics.fmean(map(cosine, expected, found))}
    if kind == "pairs":
        scores = [float(row["score"]) for row in rows_of(samples)]
        for name, vectors in (("Spearman", found), ("float's", expected)):
            pairs = np.array([list(map(cosine, vectors[::2], vectors[1::2])), scores])
            # Equal scores share a rank.
            ranks = np.array(
                [np.searchsorted(np.sort(row), row) + np.searchsorted(np.sort(row), row, "right") for row in pairs]
            )
            figures[name] = float(np.corrcoef(ranks)[0, 1])
    return figures


def speeds_of(paths: list[Path], feeds: list[Feeds]) -> list[float]:
    """How many times as fast each is as the first, with one thread.

    A machine's pace changes from second to second. So the models take turns on each sample, and each ratio is the
    median of those within a turn.
    """
    sessions = [session_of(path, threads=1) for path in paths]
    ratios: list[Any] = []
    end = time.perf_counter() + 15
    while len(ratios) < 5 or time.perf_counter() < end:
        feed = feeds[len(ratios) % len(feeds)]
        times = np.zeros(len(paths))
        for place in np.roll(np.arange(len(paths)), len(ratios)):
            sessions[place].run(None, feed)
            start = time.perf_counter()
            sessions[place].run(None, feed)
            times[place] = time.perf_counter() - start
        ratios.append(times[0] / times[1:])
    return [float(ratio) for ratio in np.median(ratios, 0)]


def judge(kind: str, model: Path, samples: Path, others: list[Path]) -> list[dict[str, Any]]:
    feeds = list(feeds_of(model, samples))
    expected = answers_of(kind, model, feeds)
    return [
        {"figures": figures_of(kind, expected, answers_of(kind, path, feeds), samples), "speed": speed}
        for path, speed in zip(others, speeds_of([model, *others], feeds[:10]), strict=True)
    ]


if __name__ == "__main__":
    task, choice, *rest = sys.argv[1:]
    first, second, *more = map(Path, rest)
    print(json.dumps(make(choice, first, second, more[0]) if task == "make" else judge(choice, first, second, more)))
