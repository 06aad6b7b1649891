"""How a manifest declares a derived dataset (spec/builds.md)."""

from typing import Literal

from contam_manifest.manifest.base import Name, Section


class BuildSpec(Section):
    kind: Literal["quiz", "twins", "paraphrases"]
    source: Name

    def model_names(self) -> dict[str, str]:
        """Return the manifest's models that this build asks, by the field that names each."""
        return {}
