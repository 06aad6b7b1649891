"""The manifest fields of `order`."""

from typing import Literal

from contam_manifest.probes.spec import ProbeSpec


class OrderSpec(ProbeSpec):
    kind: Literal["order"]
