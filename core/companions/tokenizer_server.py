"""Answers Graft's requests with Hugging Face's tokenizers: a line of JSON in, and a line of JSON out.

Each request names a "file" and a "task":
  encode  "texts", "special", "limit", "side"  ->  "ids", "types", "uncut"
  decode  "ids", "special"                     ->  "text"
  pieces  "ids"                                ->  "pieces"
  find    "token"                              ->  "id"
"""

# ruff: noqa: E402
import sys

# The working folder may be a model's, and nothing in that may run as a module.
sys.path[:] = [folder for folder in sys.path if folder not in ("", ".")]

import functools
import json
import os
import shlex
import signal
from typing import Any

Message = dict[str, Any]


@functools.lru_cache(maxsize=8)
def load(file: str, _changed_at: int, limit: int = 0, side: str = "right") -> Any:
    """The file's own padding and truncation are those of its last use in training, so transformers resets them too."""
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(file)
    if hasattr(tokenizer, "compile"):
        library: Any = tokenizers
        tokenizer.padding = None
        tokenizer.truncation = library.Truncation(limit, direction=side) if limit else None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if limit:
        tokenizer.enable_truncation(limit, direction=side)
    return tokenizer


def encode(tokenizer: Any, texts: list[str], special: bool) -> Any:
    return tokenizer.encode_batch([texts[0] if len(texts) == 1 else tuple(texts)], add_special_tokens=special)[0]


def piece(tokenizer: Any, token: int) -> str:
    """As it reads in a text, or as the vocabulary spells it where that shows nothing."""
    spelling = tokenizer.id_to_token(token)
    if spelling is None:
        return ""
    text = tokenizer.decode([token], skip_special_tokens=False)
    return str(text if text and "\ufffd" not in text else spelling)


def answer(request: Message) -> Message:
    file = request["file"]
    changed_at = os.stat(file).st_mtime_ns
    tokenizer = load(file, changed_at)
    if request["task"] == "decode":
        return {"text": tokenizer.decode(request["ids"], skip_special_tokens=not request["special"])}
    if request["task"] == "pieces":
        return {"pieces": [piece(tokenizer, token) for token in request["ids"]]}
    if request["task"] == "find":
        return {"id": tokenizer.token_to_id(request["token"])}
    encoding = encode(tokenizer, request["texts"], request["special"])
    uncut = len(encoding.ids)
    if 0 < request["limit"] < uncut:
        encoding = encode(
            load(file, changed_at, request["limit"], request["side"]), request["texts"], request["special"]
        )
    return {"ids": list(encoding.ids), "types": list(encoding.type_ids), "uncut": uncut}


def serve() -> None:
    # Graft itself answers Ctrl+C, and then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            reply = answer(request)
        except ImportError:
            command = f"{shlex.quote(sys.executable)} -m pip install tokenizers"
            reply = {"error": f"Text goes through Hugging Face's tokenizers, which is not installed. Run: {command}"}
        except Exception as error:
            reply = {"error": f"The tokenizer cannot use {request['file']}: {error}."}
        print(json.dumps(reply), flush=True)


serve()
