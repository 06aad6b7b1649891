"""The manifest fields of `tabular-choice`."""

from typing import Literal

from contam_manifest.probes.spec import ProbeSpec


class ChoiceSpec(ProbeSpec):
    kind: Literal["tabular-choice"]
