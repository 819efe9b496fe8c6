"""Describes what users build on: the public Python names, and every command's arguments."""

import importlib
import inspect
from enum import Enum

import typer


def _parameters(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # an exception's class
        return []
    return [f"{p.name} {p.kind.name} {'required' if p.default is p.empty else 'optional'}" for p in parameters]


def python_surface():
    """Maps each public function, class and method to its parameters, and each enumeration to its members."""
    surface = {}
    for module in map(importlib.import_module, ("calibrate", "calibrate.scan", "calibrate.drift")):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(thing) and issubclass(thing, Enum):
                surface |= {f"{path}.{member.name}={member.value}": [] for member in thing}
                continue
            surface[path] = _parameters(thing) if callable(thing) else []
            for attribute in vars(thing) if inspect.isclass(thing) else ():
                if not attribute.startswith("_"):
                    member = getattr(thing, attribute)
                    surface[f"{path}.{attribute}"] = _parameters(member) if callable(member) else []
    return surface


def command_surface():
    """Maps each command to its flags."""
    from calibrate.cli.main import app as calibrate
    from site_builder.cli import app as site_builder

    def flags(name, command):
        yield name, sorted(flag for parameter in command.params for flag in parameter.opts if flag.startswith("-"))
        for inner_name, inner in getattr(command, "commands", {}).items():
            yield from flags(f"{name} {inner_name}", inner)

    apps = {"calibrate": calibrate, "site-builder": site_builder}
    return dict(entry for name, app in apps.items() for entry in flags(name, typer.main.get_command(app)))
