"""How a manifest declares and pins a dataset (spec/pins.md)."""

from typing import Literal

from pydantic import Field

from contam_manifest.manifest.base import Count, Digest, Section, Text
from contam_manifest.manifest.builds import BuildSpec

Access = Literal["public", "restricted", "private"]


class Pin(Section):
    sha256: Digest | None = None
    records: Count
    merkle_root: Digest
    columns: list[str] | None = None
    text_sha256: Digest | None = None


class Hub(Section):
    id: Text
    revision: Text | None = None
    config: Text | list[Text] | None = None
    split: Text


class DatasetSpec(Section):
    path: Text | None = None
    url: Text | None = None
    hub: Hub | None = None
    access: Access = "public"
    build: BuildSpec | None = None
    pin: Pin | None = Field(None, description="Written by `pin`.")
