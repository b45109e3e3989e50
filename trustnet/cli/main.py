"""The `trustnet` command."""

import inspect
import io
import logging
import re
import sys
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from trustnet.cli import SHARED_HELP, exploring, housekeeping, learning, scoring
from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.core.signals import exit_on_signals

Command = Callable[..., str | None]

GROUPS: dict[str, list[Command]] = {
    "score accounts": [scoring.score, scoring.report, scoring.sample, scoring.rank],
    "train and evaluate": [learning.finetune, learning.train, learning.evaluate, learning.fit],
    "explore without labels": [exploring.cluster, exploring.embed, exploring.groups, exploring.features],
    "manage data": [housekeeping.convert, housekeeping.synth, housekeeping.cache],
}
COMMANDS = {command.__name__: command for group in GROUPS.values() for command in group}
_METAVARS = {Path: "PATH", int: "N", float: "P", str: "TEXT"}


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
    command, options = COMMANDS[_main_parser().parse_args(arguments[:1]).command], arguments[1:]
    if command is learning.fit:  # LightningCLI has a parser of its own, whose help is long and slow to load
        return print(inspect.getdoc(command)) if options in (["-h"], ["--help"]) else command(options)
    options = [re.sub(r"^--[a-z_]+", lambda name: name[0].replace("_", "-"), option) for option in options]
    return command(**vars(_parser_of(command).parse_args(options)))


def _main_parser() -> ArgumentParser:
    text = "Find fake accounts on microblogs. `trustnet COMMAND --help` lists the options."
    for title, group in GROUPS.items():
        text += f"\n\n{title}:" + "".join(f"\n  {one.__name__:10}{str(one.__doc__).splitlines()[0]}" for one in group)
    parser = ArgumentParser("trustnet", "trustnet COMMAND [options]", text, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=SUPPRESS)
    parser.add_argument("--version", action="version", version=f"trustnet {version('trustnet')}")
    return parser


def _parser_of(command: Command) -> ArgumentParser:
    """Build a parser from the signature of `command`, with help from the one-line `Args` of its docstring."""
    description, _, documented = str(command.__doc__).partition("Args:")
    helps = SHARED_HELP | dict(re.findall(r"^ +(\w+): (.*)", documented, re.M))
    parser, needed = ArgumentParser(f"trustnet {command.__name__}", description=description), []
    for name, parameter in inspect.signature(command).parameters.items():
        flag, default = f"--{name.replace('_', '-')}", parameter.default
        kind = (*get_args(parameter.annotation), parameter.annotation)[0]  # Path, of `Path | None` or `list[Path]`
        settings: dict[str, Any] = {"type": kind, "metavar": _METAVARS.get(kind), "help": helps[name]}
        if name == "data":
            several = parameter.annotation is not Path
            flag, settings = name, settings | {"metavar": "DATA", "nargs": "+" if several else None}
            needed.append("DATA" + " [DATA ...]" * several)
        elif kind is bool:
            settings = {"action": "store_true", "help": helps[name]}
        elif default is parameter.empty:
            settings["required"] = True
            needed.append(f"{flag} {settings['metavar']}")
        elif default is not None:
            settings |= {"default": default, "help": f"{helps[name].removesuffix('.')} (default: {default})."}
        parser.add_argument(flag, **settings)
    parser.usage = " ".join([parser.prog, *needed, "[options]"])
    return parser
