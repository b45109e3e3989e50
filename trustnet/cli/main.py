"""The `trustnet` command."""

import inspect
import io
import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jsonargparse import ArgumentParser

from trustnet.cli import SHARED_HELP, exploring, housekeeping, learning, scoring
from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.core.signals import exit_on_signals

COMMANDS: dict[str, Callable[..., str | None]] = {
    command.__name__: command
    for command in (
        scoring.score,
        scoring.report,
        learning.finetune,
        learning.train,
        learning.evaluate,
        exploring.cluster,
        exploring.groups,
        scoring.rank,
        exploring.features,
        housekeeping.convert,
        housekeeping.synth,
        housekeeping.cache,
    )
}


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe may not take Chinese
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with exit_on_signals():
            summary = _run(sys.argv[1:] if arguments is None else arguments)
        if summary:
            log.info(summary)
    except (InputError, OSError) as error:
        log.error("error: %s", error)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return 0


def _run(arguments: list[str]) -> str | None:
    if arguments[:1] == ["fit"]:  # LightningCLI has a parser of its own
        from trustnet.training.lightning_cli import fit

        return fit(arguments[1:])
    parser = ArgumentParser(prog="trustnet", description="Find fake accounts on microblogs.")
    subcommands = parser.add_subcommands(dest="command", description="`trustnet COMMAND --help` lists its options.")
    for name, command in COMMANDS.items():
        is_chosen = arguments[:1] == [name]
        subparser = _parser_of(command) if is_chosen else ArgumentParser()
        arguments = [_spelled_out(argument, command) for argument in arguments] if is_chosen else arguments
        subcommands.add_subcommand(name, subparser, help=str(command.__doc__).splitlines()[0])
    subcommands.add_subcommand("fit", ArgumentParser(), help="Train one network with Lightning.")
    parsed = parser.parse_args(arguments)
    return COMMANDS[parsed.command](**parser.instantiate(parsed).get(parsed.command, {}))


def _parser_of(command: Callable[..., object]) -> ArgumentParser:
    parser, parameters = (
        ArgumentParser(description=str(command.__doc__).splitlines()[0]),
        inspect.signature(command).parameters,
    )
    if "data" in parameters:
        several: dict[str, Any] = {} if parameters["data"].annotation is Path else {"nargs": "+"}
        parser.add_argument("data", type=Path, help="A folder of users and posts, one table, or an export.", **several)
    parser.add_function_arguments(command, skip={"data", *SHARED_HELP})
    for name, parameter in parameters.items():
        if name in SHARED_HELP:
            parser.add_argument(
                f"--{name}", type=parameter.annotation, default=parameter.default, help=SHARED_HELP[name]
            )
    return parser


def _spelled_out(argument: str, command: Callable[..., object]) -> str:
    """`--fake-share` is `--fake_share`, and a bare switch is true."""
    argument = re.sub(r"(?<=^--)[a-z-]+", lambda option: option[0].replace("-", "_"), argument)
    parameter = inspect.signature(command).parameters.get(argument.removeprefix("--"))
    return f"{argument}=true" if argument.startswith("--") and parameter and parameter.default is False else argument
