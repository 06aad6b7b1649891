"""SmolLM2 as a GGUF file. conda-forge's llama.cpp comes without the conversion script."""

import json

from safetensors.torch import load_file


def write_gguf(folder, path):
    import gguf

    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    tokens = json.loads((folder / "tokenizer.json").read_text())
    controls = {token["id"] for token in tokens["added_tokens"]}
    vocabulary = tokens["model"]["vocab"]
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = gguf.TokenType
    writer.add_token_types(
        [kinds.CONTROL if i in controls else kinds.NORMAL for i in range(config["vocab_size"])]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, weight in load_file(folder / "model.safetensors").items():
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring features, where transformers pairs a head's two halves.
            weight = weight.unflatten(0, (-1, 2, half_head)).transpose(1, 2).flatten(0, 2)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weight.float().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
