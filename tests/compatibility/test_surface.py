"""The Python names, flags and addresses of the released tool are all still there."""

from pathlib import Path

import pytest

from calibrate.resources import packaged
from tests.compatibility.surface import command_surface, python_surface
from tests.support.helpers import read_json

RELEASED = read_json(Path(__file__).with_name("surface.json"))


def test_every_call_of_the_public_python_surface_still_fits():
    surface = python_surface()
    assert RELEASED["python"].keys() <= surface.keys()
    for name, old in RELEASED["python"].items():
        new = surface[name]
        positional = [parameter.split()[:2] for parameter in old if "POSITIONAL" in parameter]
        assert [parameter.split()[:2] for parameter in new[: len(positional)]] == positional, name
        assert {parameter.split()[0] for parameter in old} <= {parameter.split()[0] for parameter in new}, name
        assert {parameter for parameter in new if parameter.endswith("required")} <= set(old), name


def test_every_command_keeps_its_flags():
    surface = command_surface()
    assert {
        name: [flag for flag in flags if flag in surface[name]] for name, flags in RELEASED["commands"].items()
    } == (RELEASED["commands"])


@pytest.mark.parametrize(("name", "content"), [("own", "content"), ("packaged", packaged("content"))])
def test_every_page_and_download_keeps_its_address(site_cli, name, content):
    site_cli("build", "--content", content)
    assert [path for path in RELEASED["pages"][name] if not Path("site", path).is_file()] == []
