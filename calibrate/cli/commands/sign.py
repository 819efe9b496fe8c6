"""The command `sign`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt
from calibrate.errors import CalibrateError


def sign(
    record: opt.RecordName,
    key: Annotated[Path, Option(metavar="FILE", help="An OpenSSH private key, or a public one that ssh-agent holds.")],
    config: opt.ConfigFiles = None,
    sets: opt.Sets = None,
) -> None:
    """Sign a record with an SSH key, so that others can check who stands behind it."""
    from calibrate.record import signature, store
    from calibrate.record.verify import verify as verify_record

    content = opt.configure(config, sets).paths.content
    path = store.find_record(record, content)
    if store.is_packaged(path, content) and not Path(record).is_file():
        raise CalibrateError(f"{content} has no release {record} to sign; set paths.content, or give the record's path")
    if problems := verify_record(path).problems:
        raise CalibrateError(f"{path} fails its check, so it was not signed ({problems[0]}); run `calibrate verify`")
    signed = signature.sign(path, key.expanduser())
    console.say(f"Wrote {signed.path}, signed with the {signed.key_type} key {signed.fingerprint}.")
    console.say(f"Anyone can check it with: {signature.verify_command(path.name)}")
