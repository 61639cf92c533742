"""Programs written against a release keep working, so the public surface is written down.

After adding to it on purpose, run this file to rewrite public_names.txt.
"""

import dataclasses
import difflib
import enum
import functools
import importlib
import inspect
import pkgutil
import typing
from pathlib import Path

import click

import weebill
from weebill.cli.root import root

PINNED = Path(__file__).with_name("public_names.txt")
PRIVATE = {"__main__", "core"}
DEEPER = {"browser.extension"}
PROTOCOLS = {"__call__", "__enter__", "__aenter__", "__iter__", "__aiter__"}


class Shown(str):
    __repr__ = str.__str__


def is_plain(value):
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    if isinstance(value, str):
        return " " not in value  # prose may be reworded
    return isinstance(value, None | int | float | enum.Enum)


def signature(function):
    """Names, kinds and defaults. Annotations print differently from one Python to the next."""
    parameters = []
    for each in inspect.signature(function).parameters.values():
        if each.name == "self" or each.name.startswith("_"):
            continue
        default = each.default
        shown = default if default is each.empty or is_plain(default) else Shown("...")
        parameters.append(each.replace(annotation=each.empty, default=shown))
    prefix = " async " if inspect.iscoroutinefunction(function) else ""
    return f"{prefix}{inspect.Signature(parameters)}"


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("weebill")


def describe_class(name, kind):
    bases = [base.__name__ for base in kind.__mro__[1:] if issubclass(base, Exception)]
    made = signature(kind.__init__) if inspect.isfunction(kind.__init__) else ""
    yield f"{name}{made if is_ours(kind.__init__) else ''}" + (f" < {bases[0]}" if bases else "")
    own = {
        key: got for base in kind.__mro__[::-1] if is_ours(base) for key, got in vars(base).items()
    }
    fields = (
        {each.name for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else ()
    )
    for key, member in sorted(own.items()):
        if key in fields or (key.startswith("_") and key not in PROTOCOLS):
            continue
        if isinstance(member, classmethod | staticmethod) or inspect.isfunction(member):
            yield f"{name}.{key}{signature(getattr(kind, key))}"
        elif key == "type" and isinstance(member, str):
            yield f"{name}.type = {member!r}"
        elif isinstance(member, property | functools.cached_property) or hasattr(kind, "_fields"):
            yield f"{name}.{key}"


def describe(name, thing):
    if inspect.isclass(thing):
        yield from describe_class(name, thing)
    elif inspect.isfunction(thing):
        yield f"{name}{signature(thing)}"
    elif typing.get_origin(thing) is typing.Literal:
        yield f"{name} = {' | '.join(typing.get_args(thing))}"
    else:
        yield name


def names():
    """A line for each name in an `__all__` of the package, of one under it, or in DEEPER."""
    under = {each.name for each in pkgutil.iter_modules(weebill.__path__)} - PRIVATE | DEEPER
    first_seen = {}
    for module in map(importlib.import_module, ["weebill", *sorted(f"weebill.{n}" for n in under)]):
        for key in sorted(getattr(module, "__all__", ())):
            name, thing = f"{module.__name__}.{key}", getattr(module, key)
            first = first_seen.setdefault(id(thing), name) if is_ours(thing) else name
            yield from describe(name, thing) if first == name else [f"{name} is {first}"]


def commands(command, name):
    """A line for each command, with its arguments, and one for each of its options."""
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield " ".join([name, *(f"<{each.name}>" for each in arguments)])
    for each in command.params:
        if isinstance(each, click.Option):
            value = "" if each.is_flag else f" {'|'.join(getattr(each.type, 'choices', ['_']))}"
            yield f"{name} {'/'.join(each.opts + each.secondary_opts)}{value}"
    for word in sorted(command.list_commands(None)) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, word), f"{name} {word}")


def surface():
    return [*names(), *commands(root, "weebill")]


def test_the_public_surface_is_the_pinned_one():
    pinned = PINNED.read_text(encoding="utf-8").splitlines()
    changes = "\n".join(difflib.unified_diff(pinned, surface(), n=0, lineterm=""))
    assert not changes, f"If this breaks no program, run `python {__file__}`:\n{changes}"


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in surface()), encoding="utf-8")
