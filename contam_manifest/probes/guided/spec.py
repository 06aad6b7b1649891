"""The manifest fields of `guided-completion`."""

from typing import Literal

from contam_manifest.probes.spec import ProbeSpec


class GuidedSpec(ProbeSpec):
    kind: Literal["guided-completion"]
