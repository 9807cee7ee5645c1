"""The public surface as plain data. Run as a script, this prints that of the installed release."""

import dataclasses
import inspect
import json
from enum import Enum

import typer.main

import graphbandit
import graphbandit.cli
import graphopt
import graphopt.cli


def parameters(function):
    """Spell each parameter as in a signature, after a star for each that goes by keyword alone."""
    spelt = []
    for each in inspect.signature(function).parameters.values():
        default = "" if each.default is each.empty else f"={each.default!r}"
        stars = {each.KEYWORD_ONLY: "*", each.VAR_POSITIONAL: "...", each.VAR_KEYWORD: "..."}
        spelt.append(stars.get(each.kind, "") + each.name + default)
    return [each for each in spelt if each != "self"]


def members(name, thing):
    if inspect.ismodule(thing):
        for inner, function in inspect.getmembers(thing, inspect.isfunction):
            if function.__module__ == thing.__name__ and not inner.startswith("_"):
                yield f"{name}.{inner}", parameters(function)
    elif not inspect.isclass(thing):
        yield name, parameters(thing)
    elif issubclass(thing, Enum):
        yield from ((f"{name}.{member.name}", [member.value]) for member in thing)
    else:
        protocol = getattr(thing, "_is_protocol", False)
        plain = protocol or thing.__init__ in (object.__init__, ValueError.__init__)
        yield name, [] if plain or thing is graphopt.InputWarning else parameters(thing)
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        for inner in sorted({*dir(thing), *(field.name for field in fields)} - {*dir(ValueError)}):
            member = getattr(thing, inner, None)
            if not inner.startswith("_"):
                yield f"{name}.{inner}", parameters(member) if inspect.isfunction(member) else []


def commands(package):
    for name, command in typer.main.get_command(package.cli.app).commands.items():
        spelt = []
        for each in command.params:
            optional = "" if each.required else f"={each.default!r}"
            flags = [flag for flag in each.opts + each.secondary_opts if flag.startswith("-")]
            spelt += [f"*{flag}{optional}" for flag in flags] or [each.name + optional]
        yield f"{package.__name__} {name}", spelt


def surface():
    found = {}
    for package in (graphopt, graphbandit):
        for name in package.__all__:
            found.update(members(f"{package.__name__}.{name}", getattr(package, name)))
        found.update(commands(package))
    return found


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(spelt)}" for name, spelt in surface().items())
    print("{\n" + ",\n".join(lines) + "\n}")
