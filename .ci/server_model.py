"""Writes one small random Qwen3 model twice: as a Hugging Face folder, and as a GGUF file.

Usage: server_model.py FOLDER
"""

import json
import struct
import sys
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

LAYERS, WIDTH, INNER_WIDTH, HEADS, KEY_HEADS, HEAD_WIDTH = 2, 64, 96, 4, 2, 32
CONTEXT, ROPE_THETA, EPSILON = 256, 1000.0, 1e-6
END_TOKEN = "<|endoftext|>"

Weights = dict[str, NDArray[np.float32]]


def vocabulary() -> tuple[list[str], list[str]]:
    """The tokens in GPT-2's notation (the bytes, pairs of letters, the end), and their merges."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    spare = iter(range(256, 512))
    tokens = [chr(byte if byte in printable else next(spare)) for byte in range(256)]
    letters = "abcdefghijklmnopqrstuvwxyz"
    pairs = [(first, second) for first in letters for second in letters]
    merges = [" ".join(pair) for pair in pairs]
    return [*tokens, *("".join(pair) for pair in pairs), END_TOKEN], merges


def random_weights(tokens: int) -> Weights:
    shapes: dict[str, tuple[int, ...]] = {
        "model.embed_tokens": (tokens, WIDTH),
        "model.norm": (WIDTH,),
        "lm_head": (tokens, WIDTH),
    }
    layer_shapes: dict[str, tuple[int, ...]] = {
        "input_layernorm": (WIDTH,),
        "post_attention_layernorm": (WIDTH,),
        "self_attn.q_norm": (HEAD_WIDTH,),
        "self_attn.k_norm": (HEAD_WIDTH,),
        "self_attn.q_proj": (HEADS * HEAD_WIDTH, WIDTH),
        "self_attn.k_proj": (KEY_HEADS * HEAD_WIDTH, WIDTH),
        "self_attn.v_proj": (KEY_HEADS * HEAD_WIDTH, WIDTH),
        "self_attn.o_proj": (WIDTH, HEADS * HEAD_WIDTH),
        "mlp.gate_proj": (INNER_WIDTH, WIDTH),
        "mlp.up_proj": (INNER_WIDTH, WIDTH),
        "mlp.down_proj": (WIDTH, INNER_WIDTH),
    }
    for layer in range(LAYERS):
        for name, shape in layer_shapes.items():
            shapes[f"model.layers.{layer}.{name}"] = shape
    random = np.random.default_rng(0)
    return {
        f"{name}.weight": random.normal(len(shape) == 1, 0.15, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def write_folder(
    folder: Path, tokens: list[str], merges: list[str], weights: Weights
) -> None:
    end = len(tokens) - 1
    config = {
        "model_type": "qwen3",
        "num_hidden_layers": LAYERS,
        "hidden_size": WIDTH,
        "intermediate_size": INNER_WIDTH,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KEY_HEADS,
        "head_dim": HEAD_WIDTH,
        "max_position_embeddings": CONTEXT,
        "rope_theta": ROPE_THETA,
        "rms_norm_eps": EPSILON,
        "vocab_size": len(tokens),
        "bos_token_id": end,
        "eos_token_id": end,
    }
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    numbers = {token: number for number, token in enumerate(tokens)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": end, "content": END_TOKEN, "special": True, **flags}],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": numbers, "merges": merges},
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))

    entries, data = {}, b""
    for name, tensor in weights.items():
        offsets = [len(data), len(data) + tensor.nbytes]
        entries[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": offsets}
        data += tensor.tobytes()
    header = json.dumps(entries).encode()
    length = struct.pack("<Q", len(header))
    (folder / "model.safetensors").write_bytes(length + header + data)


def write_gguf(
    path: Path, tokens: list[str], merges: list[str], weights: Weights
) -> None:
    writer = gguf.GGUFWriter(path, "qwen3")
    writer.add_block_count(LAYERS)
    writer.add_context_length(CONTEXT)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(INNER_WIDTH)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_key_length(HEAD_WIDTH)
    writer.add_value_length(HEAD_WIDTH)
    writer.add_rope_freq_base(ROPE_THETA)
    writer.add_layer_norm_rms_eps(EPSILON)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_merges(merges)
    normal = [gguf.TokenType.NORMAL] * (len(tokens) - 1)
    writer.add_token_types([*normal, gguf.TokenType.CONTROL])
    writer.add_bos_token_id(len(tokens) - 1)
    writer.add_eos_token_id(len(tokens) - 1)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN3, LAYERS)
    for name, tensor in weights.items():
        writer.add_tensor(str(names.get_name(name, try_suffixes=[".weight"])), tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_model(folder: Path) -> Path:
    """Writes both forms into a folder, and returns the GGUF file."""
    folder.mkdir(parents=True, exist_ok=True)
    tokens, merges = vocabulary()
    weights = random_weights(len(tokens))
    write_folder(folder, tokens, merges, weights)
    write_gguf(folder / "model.gguf", tokens, merges, weights)
    return folder / "model.gguf"


if __name__ == "__main__":
    write_model(Path(sys.argv[1]))
