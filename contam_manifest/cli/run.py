"""`contam-manifest run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from contam_manifest.cli.common import AllowLocalUrl, DataFlag, JsonFlag, ManifestPath, next_step, note, say
from contam_manifest.cli.model_flags import ModelFlags, with_model_flags
from contam_manifest.cli.verify import data_paths

if TYPE_CHECKING:
    from contam_manifest.manifest.document import Manifest
    from contam_manifest_runners.running import Run


@with_model_flags
def command(
    manifest_path: ManifestPath,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The bundle's folder, which must be new.")],
    flags: ModelFlags,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The signing key. Default: yours, made on first use.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Ask only for a probe, a cell, or such as model=NAME. Repeatable."),
    ] = None,
    data: DataFlag = None,
    journal: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The journal. Default: .contam beside the manifest.")
    ] = None,
    allow_local_url: AllowLocalUrl = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a manifest's probes, and sign the results as a bundle.

    Exit codes: 0 fine; 1 the run failed, and the same command resumes it; 2 bad input; 3 data differs from
    its pin; 10 a claim does not hold, and the bundle says so.
    """
    import json

    from contam_manifest.errors import ContamError
    from contam_manifest.manifest.loading import load
    from contam_manifest_runners.running import Run, run_study

    try:
        manifest = load(manifest_path)
        run = run_study(
            manifest,
            out,
            flags.options(),
            key=key,
            only=only or (),
            data_paths=data_paths(data),
            allow_local_url=allow_local_url,
            journal_folder=journal,
        )
    except KeyboardInterrupt:
        note("Interrupted. The replies so far are in the journal, and the same command resumes.")
        raise typer.Exit(1) from None
    except ContamError as error:
        if as_json:
            say(
                json.dumps(
                    _as_json(Run(), out) | {"exit_code": error.exit_code, "error": str(error)}, indent=2
                )
            )
        raise
    if as_json:
        say(json.dumps(_as_json(run, out), indent=2))
    else:
        say(_as_text(manifest, run))
    if run.conclusions:
        note(f"Wrote {out}, signed by {run.signer}.")
        next_step("verify", out)
    raise typer.Exit(run.exit_code)


def _as_text(manifest: "Manifest", run: "Run") -> str:
    from contam_manifest.report.terminal import paragraph, render

    if run.conclusions:
        return render(manifest, run.conclusions)
    return paragraph(
        f"The replies are in the journal. The bundle still waits for: {', '.join(run.waiting)}.", 0
    )


def _as_json(run: "Run", out: Path) -> dict[str, Any]:
    from contam_manifest.bundle.summary import conclusions_json
    from contam_manifest.study import Conclusions

    return {
        "exit_code": run.exit_code,
        "error": None,
        "bundle": str(out) if run.conclusions else None,
        "waiting": list(run.waiting),
        **conclusions_json(run.conclusions or Conclusions({}, [])),
        "signer": run.signer and {"fingerprint": run.signer},
        "runner": run.runner,
    }
