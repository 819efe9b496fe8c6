"""Spares a test process the work that a command does once, but thousands of commands in one process would repeat."""

import hashlib
from copy import deepcopy
from functools import cache

import httpcore2
import typer.main

from calibrate.config import layers
from calibrate.config.parsing import read_file
from calibrate.record import provenance
from calibrate.record.loading import load_record
from calibrate.resources import packaged
from calibrate.scan import correction

REAL_SCRYPT = hashlib.scrypt
_DEFAULTS_FILE = packaged("data", "config.yaml")
_DEFAULTS = read_file(_DEFAULTS_FILE)


@cache
def released(version):
    """One of the project's own releases, which takes up to half a second to load. Tests must not change it."""
    return load_record(packaged("content", "calibration", f"v{version}.json"))


def _record_at(path):
    return released(path.stem[1:]) if path.parent == packaged("content", "calibration") else load_record(path)


def _settings_at(path):
    return deepcopy(_DEFAULTS) if path == _DEFAULTS_FILE else read_file(path)


def take_shortcuts():
    typer.main.get_command = cache(typer.main.get_command)  # builds every command
    httpcore2.default_ssl_context = cache(httpcore2.default_ssl_context)  # reads every certificate
    provenance.code_state = cache(provenance.code_state)  # runs git twice
    layers.read_file = _settings_at
    provenance.tool_version = cache(provenance.tool_version)  # searches the installed packages
    correction.load_record = _record_at  # a rate of refusals is corrected by the latest release unless told otherwise
    # The hash of private settings is slow on purpose. record/test_privacy.py checks it at its real cost.
    hashlib.scrypt = lambda password, **costs: REAL_SCRYPT(password, **costs | {"n": 2})
