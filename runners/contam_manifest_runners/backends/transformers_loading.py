"""Loading safetensors weights and a LoRA adapter, whole or not at all."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, GenerationConfig
from transformers.utils import logging as transformers_logging

from contam_manifest.errors import InputError


def load_model(folder: Path, adapter: Path | None, dtype: str, device: str) -> Any:
    """Return a causal language model, ready for inference."""
    with quiet():
        model = load_weights(AutoModelForCausalLM, folder, dtype, device)
        if adapter:
            model = _with_adapter(model, adapter)
    if device == "cpu" and dtype == "float32":
        _store_by_columns(model.base_model)
    model.generation_config = GenerationConfig()
    return model.eval().requires_grad_(False)


def load_weights(auto_class: Any, folder: Path, dtype: str, device: str) -> Any:
    """Return the model in a folder, without running its code or unpickling anything."""
    model, report = auto_class.from_pretrained(
        folder,
        dtype=getattr(torch, dtype),
        device_map=device,
        use_safetensors=True,
        trust_remote_code=False,
        # Given here, so that config.json cannot name a kernel to download.
        attn_implementation=None,
        output_loading_info=True,
    )
    # The library fills missing weights with random numbers, and such a model remembers nothing.
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} lacks {len(missing)} of the model's weights, such as {missing[0]}.")
    return model


def _with_adapter(model: Any, folder: Path) -> Any:
    from peft import LoraConfig, PeftModel

    config = LoraConfig.from_pretrained(folder)
    # This field names a module to import.
    config.megatron_config = None
    wrapped = PeftModel(model, config)
    report = wrapped.load_adapter(folder, "default", torch_device=str(model.device))
    if strays := sorted([*report.missing_keys, *report.unexpected_keys]):
        raise InputError(f"The adapter in {folder} was made for another model: {strays[0]} does not match.")
    # Merging makes the adapter free, but in 16 bits it would round small updates away.
    return wrapped.merge_and_unload() if model.dtype == torch.float32 else wrapped.get_base_model()


def _store_by_columns(model: Any) -> None:
    """Lay the same matrices out so that the BLAS need not transpose them at every call."""
    for module in model.modules():
        if type(module) is torch.nn.Linear:
            module.weight.data = module.weight.data.t().contiguous().t()


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back the libraries' bars and advice; what matters in them is checked here."""
    bars, level = transformers_logging.is_progress_bar_enabled(), transformers_logging.get_verbosity()
    transformers_logging.disable_progress_bar()
    transformers_logging.set_verbosity_error()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        transformers_logging.set_verbosity(level)
        if bars:
            transformers_logging.enable_progress_bar()
