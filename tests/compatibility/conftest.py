import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def stored(own_folders, monkeypatch):
    """Makes the current folder a copy of what a user of the released tool has on disk."""
    shutil.copytree(Path(__file__).with_name("stored"), ".", dirs_exist_ok=True)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("stored_plugin", None)
