"""Writes a SmolLM2 checkpoint (one BF16 safetensors file) as GGUF, for the tests alone.

Usage: convert-to-gguf.py CHECKPOINT_FOLDER OUTPUT.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, output = map(Path, sys.argv[1:])
config = json.loads((folder / "config.json").read_text())
layers, heads = config["num_hidden_layers"], config["num_attention_heads"]

writer = gguf.GGUFWriter(output, "llama")
writer.add_name(folder.name)
writer.add_block_count(layers)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(config["num_key_value_heads"])
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

tokenizer = json.loads((folder / "tokenizer.json").read_text())
vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types(
    [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
)
writer.add_add_bos_token(False)
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

data = np.memmap(folder / "model.safetensors", np.uint8, "r")
body = 8 + int(data[:8].view("<u8")[0])
index = json.loads(bytes(data[8:body]))
index.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
head_size = config["hidden_size"] // heads
for name, entry in index.items():
    start, end = entry["data_offsets"]
    tensor = np.asarray(data[body + start : body + end]).view("<u2").reshape(entry["shape"])
    if name.endswith(("q_proj.weight", "k_proj.weight")):
        # llama.cpp rotates neighbouring rows of a head, and the checkpoint its two halves.
        tensor = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1]).swapaxes(1, 2)
        tensor = tensor.reshape(entry["shape"])
    gguf_name = names.get_name(name, try_suffixes=(".weight",))
    if tensor.ndim == 1:
        writer.add_tensor(gguf_name, (tensor.astype("<u4") << 16).view("<f4"))
    else:
        writer.add_tensor(gguf_name, tensor, raw_dtype=gguf.GGMLQuantizationType.BF16)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
