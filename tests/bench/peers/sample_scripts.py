"""The scripts that users write around ONNX Runtime and transformers. Each prints one line of JSON.

Usage: sample_scripts.py generate MODEL PROMPT COUNT | sample_scripts.py eval MODEL TABLE
"""

import csv
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import transformers
from PIL import Image


def generate(model: Path, prompt: str, count: int) -> dict[str, Any]:
    session = onnxruntime.InferenceSession(model)
    tokens = transformers.AutoTokenizer.from_pretrained(model.parent)(prompt)["input_ids"]
    pasts = [port for port in session.get_inputs() if port.name.startswith("past")]
    cache = {port.name: np.zeros((1, port.shape[1], 0, port.shape[3]), np.float32) for port in pasts}
    new = list(tokens)
    times = []
    for _ in range(count):
        feeds = {
            "input_ids": np.array([new]),
            "attention_mask": np.ones((1, len(tokens)), np.int64),
            "position_ids": np.arange(len(tokens) - len(new), len(tokens))[None],
        }
        logits, *presents = session.run(None, feeds | cache)
        cache = dict(zip(cache, presents, strict=True))
        new = [int(logits[0, -1].argmax())]
        tokens += new
        times.append(time.perf_counter())
    return {"tokens": tokens[-count:], "tokens_per_second": (count - 1) / (times[-1] - times[0])}


def evaluate(model: Path, table: Path) -> dict[str, Any]:
    session = onnxruntime.InferenceSession(model)
    rows = list(csv.DictReader(table.open(encoding="utf-8", newline="")))
    has_files = "file" in rows[0]
    reader = (transformers.AutoImageProcessor if has_files else transformers.AutoTokenizer).from_pretrained(
        model.parent
    )
    right = tokens = 0
    surprise = 0.0
    for row in rows:
        sample = Image.open(table.parent / row["file"]).convert("RGB") if has_files else row["text"]
        encoded = dict(reader(sample, return_tensors="np"))
        if not has_files:
            encoded["position_ids"] = np.arange(encoded["input_ids"].size)[None]
        feeds = {
            port.name: encoded[port.name]
            if port.name in encoded
            else np.zeros((1, port.shape[1], 0, port.shape[3]), "f")
            for port in session.get_inputs()
        }
        logits = session.run(["logits"], feeds)[0][0]
        if "label" in row:
            right += int(logits.argmax() == int(row["label"]))
            continue
        following = encoded["input_ids"][0, 1:]
        logits = logits[:-1] - logits[:-1].max(1, keepdims=True)
        surprise += float((np.log(np.exp(logits).sum(1)) - logits[range(len(following)), following]).sum())
        tokens += len(following)
    return {"perplexity": float(np.exp(surprise / tokens))} if tokens else {"accuracy": right / len(rows)}


if __name__ == "__main__":
    task, path, *rest = sys.argv[1:]
    print(
        json.dumps(
            generate(Path(path), rest[0], int(rest[1])) if task == "generate" else evaluate(Path(path), Path(rest[0]))
        )
    )
