import json
from pathlib import Path

import click

from facebench.cli.arguments import EXISTING_FILE, json_option
from facebench.cli.terminal import print_notes


@click.command()
@click.option(
    "--suite", required=True, type=EXISTING_FILE, help="Names the protocols and each method's files."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where to write a bundle.",
)
@json_option
def command(suite: Path, out: Path | None, as_json: bool) -> None:
    """Rank several methods over several protocols, in one table for a paper, with no server.

    \b
    Example of the file, with paths from its folder:
      [protocols]
      LFW = { kind = "lfw", path = "pairs.txt" }
      CFP-FP = { kind = "cfp", path = "Protocol", protocol = "fp" }
      [methods.Ours]
      LFW = { scores = "angles.txt", polarity = "distance" }
      CFP-FP = { embeddings = "cfp.npz" }
    """
    from facebench.api.suite_file import score_suite_file
    from facebench.cli.bundle_folder import file_digest, write_bundle
    from facebench.exports.suite_bundle import suite_bundle

    scored = score_suite_file(suite)
    written: dict[str, bytes] = {}
    if out:
        digests = {
            method: {name: file_digest(file) for name, file in files.items()}
            for method, files in scored.files.items()
        }
        write_bundle(written := suite_bundle(scored.table, digests), out)
    if as_json:
        click.echo(
            json.dumps(
                scored.table.to_json() | ({"folder": str(out), "files": sorted(written)} if out else {})
            )
        )
        return
    click.echo(scored.table)
    print_notes(
        f"{method}, {name}: {note}"
        for method, row in scored.table.results.items()
        for name, result in row.results.items()
        for note in filter(None, (result.read_as, *result.notes))
    )
    if out:
        click.echo(f"Wrote {len(written)} files to {out}. Start with main.tex, which shows them all.")
