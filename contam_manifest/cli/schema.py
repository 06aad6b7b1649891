"""`contam-manifest schema`."""

import json

from contam_manifest.cli.common import say


def command() -> None:
    """Print the manifest's JSON Schema, for editors."""
    from contam_manifest.manifest.schema import schema

    say(json.dumps(schema(), indent=2))
