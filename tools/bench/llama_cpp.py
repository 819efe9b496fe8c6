"""Serves a model of Llama's architecture with llama.cpp on loopback, for the benchmark and the tests."""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

_START_SECONDS = 60


def find_server() -> str | None:
    return os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")


@contextmanager
def llama_server(model: Path, *flags: object) -> Iterator[str]:
    """Runs llama-server on a GGUF file, and yields its address."""
    program, log = find_server(), model.with_suffix(".log")
    if not program:
        raise FileNotFoundError("install llama.cpp, or set LLAMA_SERVER")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--model", model, "--host", "127.0.0.1", "--port", port, "--jinja", "--parallel", 1, *flags]
    with log.open("w") as output:
        server = subprocess.Popen([program, *map(str, options)], stdout=output, stderr=output)
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + _START_SECONDS
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urlopen(f"{url}/health"):
                break
            time.sleep(0.1)
        else:
            raise RuntimeError(f"llama-server did not start:\n{log.read_text()[-2000:]}")
        yield url
    finally:
        server.kill()
        server.wait()


def write_gguf(folder: Path, target: Path, template: str, precision: str = "F32") -> Path:
    """Writes a model with a byte-level tokenizer in llama.cpp's format. `precision` is F32, F16 or Q8_0."""
    import gguf
    from safetensors.torch import load_file
    from transformers import AutoConfig

    config, tokenizer = AutoConfig.from_pretrained(folder), json.loads((folder / "tokenizer.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    controls = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm" if "Digits" in str(tokenizer["pre_tokenizer"]) else "gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in controls else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token("SpecialToken" in str(tokenizer["post_processor"]))
    writer.add_chat_template(template)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, tensor in load_file(folder / "model.safetensors").items():
        weight = tensor.float().numpy()
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, where transformers rotates halves
            weight = weight.reshape(-1, 2, config.head_dim // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        kind = gguf.GGMLQuantizationType[precision if weight.ndim == 2 else "F32"]
        own_name = str(names.get_name(name, try_suffixes=(".weight",)))
        writer.add_tensor(own_name, gguf.quantize(weight, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return target
