"""`regvar deploy`."""

from pathlib import Path
from typing import Annotated

import typer

from regvar import hosting


def deploy(
    space: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="The Space to create or update.")],
    hardware: Annotated[str, typer.Option(help="Of a new Space. This is ZeroGPU, the only free kind.")] = "zero-a10g",
    private: Annotated[bool, typer.Option("--private", help="Create it private. Raters cannot reach it.")] = False,
    space_token: Annotated[
        str | None,
        typer.Option(envvar="REGVAR_SPACE_TOKEN", help="For the Space to write to its bucket.", show_default="yours"),
    ] = None,
    owner_secret: Annotated[
        str | None, typer.Option(help="For the Study page.", show_default="the one that it has, or a random one")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only write the folder that would be uploaded.")] = False,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where --dry-run writes.")] = Path("dist/space"),
) -> None:
    """Host the app on a Hugging Face Space, with a private bucket for its studies."""
    if dry_run:
        hosting.require_name(space)
        typer.echo(f"Wrote {len(hosting.write_space(output))} files in {output}. Nothing was sent.")
        return
    for step in hosting.deploy(space, hardware, private, space_token, owner_secret):
        typer.echo(step)
