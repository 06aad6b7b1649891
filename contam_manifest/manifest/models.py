"""How a manifest declares a model: only what changes its replies, never its address."""

from typing import Any, Literal

from pydantic import Field

from contam_manifest.manifest.base import Digest, Section, Temperature, Text

Answering = Literal["generate", "likelihood"]
Forcing = Literal["prefill", "instruction"]

# Defaults that a model gives to the probes that ask it. They shape requests, not the replies to them.
PROBE_DEFAULTS = ("temperature", "answering", "forcing")


class Adapter(Section):
    id: Text = Field(description="A LoRA adapter: a Hub id, or a folder below the manifest's, as ./name.")
    revision: Text | None = Field(None, description="Its Hub commit. Written by `pin`.")
    digest: Digest | None = Field(None, description="The digest of its folder. Written by `pin`.")


class ModelSpec(Section):
    backend: Literal["transformers", "vllm", "openai", "groq", "anthropic", "google"] = "transformers"
    id: Text = Field(description="A Hub id, a provider's name for it, or a folder below the manifest's.")
    revision: Text | None = Field(None, description="Its Hub commit. Written by `pin`.")
    digest: Digest | None = Field(None, description="The digest of its folder. Written by `pin`.")
    adapter: Adapter | None = None
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    reasoning: Literal["off", "minimal", "low", "medium", "high"] | None = None
    extra_body: dict[str, Any] = Field({}, description="Further fields for each request to a server.")
    temperature: Temperature | None = Field(None, description="For probes that do not set their own.")
    answering: Answering | None = Field(None, description="For probes that do not set their own.")
    forcing: Forcing | None = Field(None, description="For probes that do not set their own.")
