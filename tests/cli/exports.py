"""Small models with the companions that an export from Hugging Face has."""

import json

import numpy as np
import onnx
from onnx import helper, parser
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from support import floats, write_model

SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[MASK]", "[UNK]"]
WORDS = [*SPECIAL, "good", "bad", "film", "plot", "the", "a", "is", "and", "not", "very", "café", ",", '"', ";", "<b>"]
WIDTH = 8


def write_json(path, **content):
    path.write_text(json.dumps(content))


def write_tokenizer(folder, marks_ends=True):
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.add_special_tokens(SPECIAL)
    if marks_ends:
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    # A file keeps the padding of its last use, which transformers does not apply.
    tokenizer.enable_padding(length=32)
    tokenizer.save(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    keys = ["pad_token", "cls_token", "sep_token", "mask_token"]
    write_json(folder / "tokenizer_config.json", **dict(zip(keys, SPECIAL, strict=False)))
    return tokenizer


def write_echo(folder, shape, name="x", kind="float"):
    """A model that gives its input back, so that a test sees what the model is fed."""
    return write_model(folder, f"g ({kind}[{shape}] {name}) => ({kind}[{shape}] y) {{ y = Identity ({name}) }}")


def write_constant(folder, input_text, **outputs):
    """A model that gives these arrays whatever its input is."""
    kinds = {"float32": "float", "int64": "int64"}
    ports = ", ".join(f"{kinds[a.dtype.name]}{list(a.shape)} {name}" for name, a in outputs.items())
    nodes = " ".join(f"{name} = Identity ({name}_data)" for name in outputs)
    weights = {f"{name}_data": array for name, array in outputs.items()}
    return write_model(folder, f"g ({input_text}) => ({ports}) {{ {nodes} }}", **weights)


def set_metadata(path, entries):
    model = onnx.load(path)
    helper.set_model_props(model, entries)
    onnx.save(model, path)


def write_judge(folder, good=1.0, bad=1.0):
    """Classifies a text as POSITIVE if "good" outweighs "bad" in it."""
    folder.mkdir(exist_ok=True)
    table = np.zeros((len(WORDS), 2), np.float32)
    table[WORDS.index("good"), 1] = good
    table[WORDS.index("bad"), 0] = bad
    write_tokenizer(folder)
    write_json(folder / "config.json", id2label={0: "NEGATIVE", 1: "POSITIVE"})
    return write_model(
        folder,
        """g (int64[B, S] input_ids, int64[B, S] attention_mask) => (float[B, 2] logits) <int64[1] axis = {1}> {
            scores = Gather (table, input_ids)
            logits = ReduceSum <keepdims = 0> (scores, axis) }""",
        table=table,
    )


def decoder_weights(seed=0):
    return {
        "table": floats(len(WORDS), WIDTH, seed=seed),
        "places": floats(64, WIDTH, seed=seed + 1),
        "head": floats(WIDTH, len(WORDS), seed=seed + 2),
    }


def decoder_logits(tokens, shift=0.0, seed=0):
    """What the decoders below compute, in NumPy: each position sees the sum of those up to it."""
    weights = decoder_weights(seed)
    hidden = weights["table"][tokens] + weights["places"][: len(tokens)]
    return np.sin(np.cumsum(hidden, 0) + shift) @ weights["head"]


# The positions come from the length of the cache, as in Optimum's decoders.
DECODER_BODY = """
    one = Constant <value_int = 1> ()
    two = Constant <value_ints = [2]> ()
    first = Constant <value_ints = [1]> ()
    words = Gather (table, input_ids)
    rows = Unsqueeze (words, first)
    {present} = {joining}
    total = Shape <start = 2, end = 3> ({present})
    count = Shape <start = 1, end = 2> (input_ids)
    start = Sub (total, count)
    zero = Constant <value_ints = [0]> ()
    used = Slice (places, zero, total, zero)
    squeezed = Squeeze ({present}, first)
    placed = Add (squeezed, used)
    sums = CumSum (placed, one)
    new = Slice (sums, start, total, first)
    shifted = {shifting}
    [wave] waves = Sin (shifted)
    logits = MatMul (waves, head)"""


def save_text(path, text, seed=0, **more):
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["" : 18]>\n{text}')
    for name, array in {**decoder_weights(seed), **more}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, path)
    return path


def write_decoder(folder, has_cache=True, seed=0):
    folder.mkdir(exist_ok=True)
    write_tokenizer(folder, marks_ends=False)
    write_json(folder / "config.json", architectures=["ToyForCausalLM"], vocab_size=len(WORDS), n_positions=64)
    past = f', float[B, 1, P, {WIDTH}] "past_key_values.0.key"' if has_cache else ""
    present = f', float[B, 1, T, {WIDTH}] "present.0.key"' if has_cache else ""
    joining = 'Concat <axis = 2> ("past_key_values.0.key", rows)' if has_cache else "Identity (rows)"
    body = DECODER_BODY.format(present='"present.0.key"', joining=joining, shifting="Identity (new)")
    text = f"g (int64[B, S] input_ids{past}) => (float[B, S, {len(WORDS)}] logits{present}) {{ {body} }}"
    return save_text(folder / "model.onnx", text, seed)


def write_pair(folder):
    """An encoder and its decoders, in the four files that Optimum writes. The encoder sums its tokens' rows."""
    write_tokenizer(folder, marks_ends=False)
    write_json(folder / "config.json", max_target_positions=12)
    write_json(folder / "generation_config.json", decoder_start_token_id=1)
    save_text(
        folder / "encoder_model.onnx",
        f"""g (int64[B, S] input_ids) => (float[B, 1, {WIDTH}] last_hidden_state) <int64[1] axis = {{1}}> {{
            words = Gather (table, input_ids)
            last_hidden_state = ReduceSum (words, axis) }}""",
    )
    tokens = "int64[B, S] input_ids"
    states = f"float[B, E, {WIDTH}] encoder_hidden_states"
    pasts = (
        f'float[B, 1, P, {WIDTH}] "past_key_values.0.decoder.key", '
        f'float[B, 1, E, {WIDTH}] "past_key_values.0.encoder.key"'
    )
    results = f'float[B, S, {len(WORDS)}] logits, float[B, 1, T, {WIDTH}] "present.0.decoder.key"'
    crossed = f'float[B, 1, E, {WIDTH}] "present.0.encoder.key"'
    first = DECODER_BODY.format(
        present='"present.0.decoder.key"', joining="Identity (rows)", shifting="Add (new, encoder_hidden_states)"
    )
    first += '\n"present.0.encoder.key" = Unsqueeze (encoder_hidden_states, first)'
    later = DECODER_BODY.format(
        present='"present.0.decoder.key"',
        joining='Concat <axis = 2> ("past_key_values.0.decoder.key", rows)',
        shifting='Squeeze ("past_key_values.0.encoder.key", first)\n moved = Add (new, shifted)',
    ).replace("Sin (shifted)", "Sin (moved)")
    save_text(folder / "decoder_model.onnx", f"g ({tokens}, {states}) => ({results}, {crossed}) {{ {first} }}")
    save_text(folder / "decoder_with_past_model.onnx", f"g ({tokens}, {pasts}) => ({results}) {{ {later} }}")

    def branch(body):
        renamed = body.replace('"present.0.decoder.key"', "own").replace('"present.0.encoder.key"', "cross")
        return f"b () => (float[] out, float[] own, float[] cross) {{ {renamed.replace('logits =', 'out =')} }}"

    # With a past, Optimum's merged decoder gives an empty tensor for the encoder's cache.
    branches = f"then_branch = {branch(later + ' cross = Identity (nothing)')}, else_branch = {branch(first)}"
    save_text(
        folder / "decoder_model_merged.onnx",
        f"""g ({tokens}, {states}, {pasts}, bool[1] use_cache_branch) => ({results}, {crossed}) {{
            logits, "present.0.decoder.key", "present.0.encoder.key" = If <{branches}> (use_cache_branch) }}""",
        nothing=np.zeros((0, 1, 1, WIDTH), np.float32),
    )


def softmax(scores):
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
