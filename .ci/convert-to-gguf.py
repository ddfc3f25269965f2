"""Writes a SmolLM2 or SmolVLM checkpoint (one BF16 safetensors file) as GGUF, for the tests alone.

Usage: convert-to-gguf.py CHECKPOINT_FOLDER OUTPUT.gguf [VISION_OUTPUT.gguf]
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, output, *vision_output = map(Path, sys.argv[1:])
whole = json.loads((folder / "config.json").read_text())
config = whole.get("text_config", whole)
layers, heads = config["num_hidden_layers"], config["num_attention_heads"]


def tensors(of_vision):
    data = np.memmap(folder / "model.safetensors", np.uint8, "r")
    body = 8 + int(data[:8].view("<u8")[0])
    index = json.loads(bytes(data[8:body]))
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if name.startswith(("model.vision_model.", "model.connector.")) == of_vision:
            start, end = entry["data_offsets"]
            tensor = np.asarray(data[body + start : body + end]).view("<u2")
            yield name.replace("text_model.", ""), tensor.reshape(entry["shape"])


def as_float32(tensor):
    return (tensor.astype("<u4") << 16).view("<f4")


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_language_model():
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
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    vocabulary = {**tokenizer["model"]["vocab"], **special}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    head_size = config["hidden_size"] // heads
    for name, tensor in tensors(of_vision=False):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, and the checkpoint its two halves.
            halves = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            writer.add_tensor(gguf_name, as_float32(tensor))
        else:
            writer.add_tensor(gguf_name, tensor, raw_dtype=gguf.GGMLQuantizationType.BF16)
    finish(writer)


def write_vision_encoder(path, vision):
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["hidden_size"])
    writer.add_vision_projector_scale_factor(whole["scale_factor"])
    writer.add_vision_block_count(vision["num_hidden_layers"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(vision["intermediate_size"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_image_size(vision["image_size"])
    # The checkpoint cuts a picture into up to sixteen tiles. One is enough here, and far quicker.
    writer.add_vision_preproc_image_size(vision["image_size"])
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"])
    packed = gguf.GGMLQuantizationType.Q8_0
    for name, tensor in tensors(of_vision=True):
        gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if tensor.ndim == 2 and "embeddings" not in name:
            writer.add_tensor(gguf_name, gguf.quantize(as_float32(tensor), packed), raw_dtype=packed)
        else:
            writer.add_tensor(gguf_name, as_float32(tensor))
    finish(writer)


write_language_model()
for path in vision_output:
    write_vision_encoder(path, whole["vision_config"])
