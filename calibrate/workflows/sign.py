"""`calibrate sign` from start to end: find the user's own record, check it, and sign it."""

from pathlib import Path

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.record.signature import Signature, sign
from calibrate.record.store import find_record, is_packaged
from calibrate.workflows.verify import check_offline


def sign_record(name: str, key: Path, config: Config) -> tuple[Path, Signature]:
    """Returns the record's path, and its new signature."""
    content = config.paths.content
    path = find_record(name, content)
    if is_packaged(path, content) and not Path(name).is_file():
        raise CalibrateError(f"{content} has no release {name} to sign; set paths.content, or give the record's path")
    if problems := check_offline(path).problems:
        raise CalibrateError(f"{path} fails its check, so it was not signed ({problems[0]}); run `calibrate verify`")
    return path, sign(path, key.expanduser())
