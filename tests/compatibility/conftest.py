import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(params=[1, 2], ids="format-{}".format)
def format_version(request):
    """Each released format. A test that suits only some parametrises this name itself."""
    return request.param


@pytest.fixture(autouse=True)
def frozen(own_folders, monkeypatch, format_version):
    """Makes the current folder a copy of what a user of that release has on disk, and returns the format's folder."""
    folder = Path(__file__).with_name(f"format-{format_version}")
    shutil.copytree(folder / "stored", ".", dirs_exist_ok=True)
    monkeypatch.syspath_prepend(Path.cwd())
    yield folder
    for plugin in folder.glob("stored/*.py"):
        sys.modules.pop(plugin.stem, None)
