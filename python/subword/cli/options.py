"""Arguments and options that commands share."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from subword import folder
from subword.cli.output import say
from subword.corpus import DOCUMENTS
from subword.lineup import distinct_names
from subword.settings import ROLES
from subword.tokenizer import FOLDER_FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])

encoding = click.option(
    "--encoding", default="utf-8", show_default=True, metavar="NAME", help="Such as cp932."
)
progress = click.option(
    "--progress/--no-progress", default=None, help="Show a bar.  [default: in a terminal]"
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def reading(text_documents: str) -> Callable[[Command], Command]:
    """The options for reading a corpus."""
    field = click.option(
        "--field", metavar="NAME", help="Where JSON Lines hold their text.  [default: text]"
    )
    documents = click.option(
        "--documents",
        type=click.Choice(DOCUMENTS),
        help=f"What a document is.  [default: {text_documents}; in JSON Lines, each record]",
    )
    threads = click.option("--threads", type=int, metavar="N", help="[default: all cores]")
    return lambda command: field(encoding(documents(threads(command))))


def special_tokens(command: Command) -> Command:
    """The options for encoding."""
    add = click.option(
        "--add-special-tokens", is_flag=True, help="Put the model's frame around each document."
    )
    parse = click.option(
        "--parse-special", is_flag=True, help="Turn text that spells a special token into it."
    )
    return add(parse(command))


def dictionaries(command: Command) -> Command:
    """The options that name MeCab's dictionaries."""
    system = click.option(
        "--mecab-dict", metavar="NAME|FOLDER", help="unidic-lite, ipadic, unidic or a folder."
    )
    user = click.option("--user-dict", metavar="FILE", help="A compiled MeCab user dictionary.")
    return system(user(command))


def parse_special_tokens(_: object, __: object, values: tuple[str, ...]) -> list[Any] | None:
    def parse(value: str) -> str | dict[str, str]:
        role, equals, text = value.partition("=")
        return {role.lower(): text} if equals and role.lower() in ROLES else value

    return [parse(value) for value in values if value] if values else None


def free_output(path: Path, force: bool, format: str = "folder") -> Path:
    """Fails before the work if the result could not be written, or would replace another."""
    path, is_folder = path.expanduser(), format in FOLDER_FORMATS
    folder.check_writable(path if is_folder else path.parent)
    is_taken = folder.is_taken(path, FOLDER_FORMATS[format]) if is_folder else os.path.lexists(path)
    if is_taken and not force:
        state = "already has a tokenizer" if is_folder else "exists"
        raise FileExistsError(
            f"{path} {state}. Give --force to replace it, or -o for another place"
        )
    return path


def named_paths(arguments: Sequence[str]) -> list[tuple[str, str]]:
    """Each CORPUS argument's name and path. A path with no `name=` is its own name."""
    pairs = [_name_and_value(argument) for argument in arguments or ["-"]]
    if any(path == "-" for _, path in pairs) and sys.stdin.isatty():
        say("Reading standard input. End it with Ctrl-D (Ctrl-Z on Windows).", err=True)
    return pairs


def named_tokenizers(arguments: Sequence[str]) -> dict[str, str] | None:
    """Each TOKENIZER argument under its name, or `None` for the defaults."""
    pairs = [_name_and_value(argument) for argument in arguments]
    names = distinct_names(name for name, _ in pairs)
    return {name: source for name, (_, source) in zip(names, pairs, strict=True)} or None


def _name_and_value(argument: str) -> tuple[str, str]:
    match = None if os.path.lexists(argument) else re.fullmatch(r"([\w.-]+)=(.+)", argument)
    return (match[1], match[2]) if match else (argument, argument)


def sources(arguments: Sequence[str]) -> dict[str, list[str]]:
    """The paths under each name."""
    named: dict[str, list[str]] = {}
    for name, path in named_paths(arguments):
        named.setdefault(name, []).append(path)
    return named
