"""The manifest fields of `dcq`."""

from typing import Literal

from contam_manifest.probes.spec import ProbeSpec


class DcqSpec(ProbeSpec):
    kind: Literal["dcq"]
