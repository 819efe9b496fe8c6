"""The command `sign`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from calibrate.cli import console
from calibrate.cli import options as opt


@opt.with_settings()
def sign(
    settings: opt.Settings,
    record: opt.RecordName,
    key: Annotated[Path, Option(metavar="FILE", help="An OpenSSH private key, or a public one that ssh-agent holds.")],
) -> None:
    """Sign a record with an SSH key, so that others can check who stands behind it."""
    from calibrate.record.signature import verify_command
    from calibrate.workflows.sign import sign_record

    path, signed = sign_record(record, key, settings)
    console.say(f"Wrote {signed.path}, signed with the {signed.key_type} key {signed.fingerprint}.")
    console.say(f"Anyone can check it with: {verify_command(path.name)}")
