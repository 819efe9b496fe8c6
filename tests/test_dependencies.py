"""A package that comes only as another one's dependency may vanish with that one's next release."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.support.helpers import ROOT


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_package_that_the_product_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = set(map(normalised, [*project["dependencies"], *extras["models"], *extras["cluster"]]))
    own, providers = {"calibrate", "site_builder"}, packages_distributions()
    modules = {module for package in own for path in (ROOT / package).rglob("*.py") for module in imported_by(path)}
    assert "numpy" in modules
    undeclared = {
        module
        for module in modules - own - sys.stdlib_module_names
        if declared.isdisjoint(map(normalised, providers.get(module, [module])))  # an extra may not be installed
    }
    assert not undeclared
