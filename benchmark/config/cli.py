"""The `facebench` command. Each subcommand's module is loaded only when it is called."""

from importlib import import_module
from typing import Any

import click

from benchmark.tables.problems import Rejected

COMMANDS = {
    "serve": "evaluation.commands.serve",
    "import": "evaluation.commands.import_dataset",
    "user": "benchmark.commands.user",
    "trials": "benchmark.commands.trials",
    "score": "evaluation.commands.score",
    "check": "evaluation.commands.check",
    "submit": "evaluation.commands.submit",
    "report": "leaderboard.commands.report",
    "pairs": "benchmark.commands.pairs",
    "release": "benchmark.commands.release",
    "baseline": "evaluation.commands.baseline",
    "impair": "evaluation.commands.impair",
    "mirror": "evaluation.commands.mirror",
    "worker": "evaluation.commands.worker",
    "backup": "benchmark.commands.backup",
    "restore": "benchmark.commands.restore",
    "manage": "benchmark.commands.manage",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(COMMANDS[cmd_name]).command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Rejected as rejected:
            click.echo(rejected, err=True)
            ctx.exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="facebench")
def main() -> None:
    """An evaluation server with leaderboards for face-analysis benchmarks.

    \b
    Example:
      facebench serve --demo
    """
