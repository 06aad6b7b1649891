"""The manifest fields of `tabular-recall`."""

from typing import Literal

from contam_manifest.probes.spec import ProbeSpec


class RecallSpec(ProbeSpec):
    kind: Literal["tabular-recall"]
