"""The `trustnet` command."""

import inspect
import io
import logging
import sys
from collections.abc import Callable
from pathlib import Path

from jsonargparse import ArgumentParser

from trustnet import commands
from trustnet.errors import InputError

COMMANDS: dict[str, Callable[..., str | None]] = {
    command.__name__: command
    for command in (
        commands.train,
        commands.score,
        commands.cluster,
        commands.evaluate,
        commands.features,
        commands.groups,
        commands.rank,
        commands.synth,
    )
}


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe may not take Chinese
    log, handler = logging.getLogger("trustnet"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        if summary := _run(sys.argv[1:] if arguments is None else arguments):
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
        from trustnet.fit import fit

        return fit(arguments[1:])
    parser = ArgumentParser(prog="trustnet", description="Find fake accounts on microblogs.")
    subcommands = parser.add_subcommands(dest="command", description="`trustnet COMMAND --help` lists its options.")
    for name, command in COMMANDS.items():
        subparser, parameters = ArgumentParser(), inspect.signature(command).parameters
        if arguments[:1] == [name]:
            if "data" in parameters:
                subparser.add_argument("data", type=Path, help="A folder with users and, optionally, posts.")
            subparser.add_function_arguments(command, skip={"data"})
            switches = {f"--{option}" for option, parameter in parameters.items() if parameter.default is False}
            arguments = [f"{argument}=true" if argument in switches else argument for argument in arguments]
        subcommands.add_subcommand(name, subparser, help=str(command.__doc__).splitlines()[0])
    subcommands.add_subcommand("fit", ArgumentParser(), help="Train one network with Lightning.")
    parsed = parser.parse_args(arguments)
    return COMMANDS[parsed.command](**parser.instantiate(parsed)[parsed.command])
