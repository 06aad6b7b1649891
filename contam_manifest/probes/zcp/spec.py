"""The manifest fields of `zcp`."""

from typing import Literal

from contam_manifest.probes.spec import ProbeSpec


class ZcpSpec(ProbeSpec):
    kind: Literal["zcp"]
