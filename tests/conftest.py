import gc
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from hypothesis.configuration import set_hypothesis_home_dir

from calibrate.cli.main import main as calibrate_main
from calibrate.config.layers import load_config
from calibrate.resources import packaged
from site_builder.build import build_site
from site_builder.cli import main as site_main
from site_builder.load.content import find_content
from tests.support.shortcuts import take_shortcuts

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
# Each test runs in a folder of its own, where Hypothesis would work out its tables of characters anew.
set_hypothesis_home_dir(Path(__file__).parents[1] / ".hypothesis")
take_shortcuts()
gc.set_threshold(100_000)  # importing makes many objects, and little garbage
# Set before the XDG folders move, so that downloaded models are kept between runs.
os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")))
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"

NEEDS = {
    "data": "the real benchmarks",
    "models": "torch and small models",
    "browser": "Chromium",
    "server": "a real server or cluster",
}


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run what needs data, models, a browser or servers")
    parser.addoption("--guards", action="store_true", help="also run the real guard models")


def pytest_collection_modifyitems(config, items):
    for item in items:
        marks = {mark.name for mark in item.iter_markers()}
        if "guards" in marks:
            if not config.getoption("--guards"):
                item.add_marker(pytest.mark.skip(reason="needs access to the real guard models: add --guards"))
        elif (needs := sorted(marks & NEEDS.keys())) and not config.getoption("--all"):
            item.add_marker(pytest.mark.skip(reason=f"needs {' and '.join(map(NEEDS.get, needs))}: make test-all"))


def pytest_collection_finish():
    gc.freeze()  # or the garbage collector would walk the many large libraries again and again


@pytest.fixture(scope="session", autouse=True)
def no_user_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("session"))
        for name in ("CONFIG", "CACHE", "DATA"):
            patch.setenv(f"XDG_{name}_HOME", str(folder / name))
        for name in [name for name in os.environ if name.startswith("CALIBRATE_") and "__" in name]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / "xdg" / name.lower()))


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("CALIBRATE_TEST_DATA", "unset"))
    if not (folder / "wildguardtest.parquet").is_file():
        pytest.fail("set CALIBRATE_TEST_DATA to the absolute path of the benchmarks; see docs/architecture.md")
    return folder


@pytest.fixture(scope="session")
def released_site(tmp_path_factory, worker_id):
    """The site of the committed releases, in a folder whose name needs quoting in an address. Workers share it."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "some prefix"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            build_site(find_content(packaged("content"), None, or_packaged=False), load_config().site, folder)
    return folder


@dataclass
class Ran:
    out: str
    err: str


def _runner(main, capsys, monkeypatch):
    def run(*arguments, code=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["command", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        ran = Ran(*capsys.readouterr())
        assert stop.value.code == code, ran
        return ran

    return run


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `calibrate` in this process, and checks its exit code."""
    return _runner(calibrate_main, capsys, monkeypatch)


@pytest.fixture
def site_cli(capsys, monkeypatch):
    return _runner(site_main, capsys, monkeypatch)


@pytest.fixture(scope="module")
def browser():
    """Chromium. It ends with each module, since its event loop would disturb tests that start their own."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny guard, trained to a known rule the first time that it is asked for."""
    from tests.support.tiny_models import train

    folder = tmp_path_factory.mktemp("tiny")
    return lambda kind: folder / kind if (folder / kind).exists() else train(kind, folder / kind)
