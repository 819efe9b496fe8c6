"""Detached OpenSSH signatures of a record's file. `ssh-keygen` makes and checks them, so an auditor needs no more."""

import json
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from calibrate.errors import CalibrateError
from calibrate.files.writing import FileKind, atomic, check_destination

NAMESPACE = "file"  # what OpenSSH advises for signing files
_SIGNATURE = FileKind("a signature", (".sig",), lambda path: path.read_bytes().startswith(b"-----BEGIN SSH SIGNATURE"))
_KEY = re.compile(r"with (\S+) key (\S+)")
_SIGNERS_LINE = re.compile(r"^[ \t]*[^#\s].*[ \t](ssh|ecdsa|sk)-\S+[ \t]+AAAA", re.MULTILINE)


class BadSignature(CalibrateError):
    """A signature is missing, is not of this file, or is by a key that is not allowed."""


@dataclass(frozen=True)
class Signature:
    """A signature that fits its record. It shows which key signed, and not who holds that key."""

    path: Path
    key_type: str
    fingerprint: str


def signature_path(record_path: Path) -> Path:
    """Names the signature that lies beside a record."""
    return record_path.with_name(f"{record_path.name}.sig")


def verify_command(record_name: str) -> str:
    """Gives the command that checks a signature. SIGNER is the name that the file allowed_signers has for the key."""
    record = shlex.quote(record_name)
    return f"ssh-keygen -Y verify -f allowed_signers -I SIGNER -n {NAMESPACE} -s {record}.sig < {record}"


def sign(record_path: Path, key: Path) -> Signature:
    """Signs a record's file, and puts the signature beside it in place of any earlier one."""
    target = signature_path(record_path)
    check_destination(target, _SIGNATURE, [key])
    if not key.is_file():
        raise CalibrateError(f"there is no key file {key}; `ssh-keygen -t ed25519 -f FILE` makes a key")
    with tempfile.TemporaryDirectory() as folder:  # on a copy, so that the terminal stays free for a passphrase
        copy = shutil.copyfile(record_path, Path(folder, "record.json"))
        if (done := _ssh_keygen("sign", "-q", "-f", key.absolute(), "-n", NAMESPACE, copy)).returncode:
            *_, said = "ssh-keygen failed", *done.stderr.decode(errors="replace").strip().splitlines()
            raise CalibrateError(
                f"cannot sign with {key}: {said.rstrip('.')}. Give an OpenSSH private key that only you may read"
            )
        with atomic(target.resolve()) as new:
            shutil.copyfile(signature_path(copy), new)
    return _fitting_signature(record_path)


def read_signature(record_path: Path) -> Signature | None:
    """Finds a record's signature and names its key. Raises `BadSignature` for one that does not fit the record."""
    return _fitting_signature(record_path) if signature_path(record_path).exists() else None


def _fitting_signature(record_path: Path) -> Signature:
    path = signature_path(record_path)
    done = _ssh_keygen("check-novalidate", "-n", NAMESPACE, "-s", path.absolute(), message=record_path.read_bytes())
    if done.returncode or not (key := _KEY.search(done.stdout.decode(errors="replace"))):
        raise BadSignature(
            f"{path} is not a signature of {record_path.name} as it is now; restore the two files, or sign it again"
        )
    return Signature(path, key[1], key[2])


def check_signer(record_path: Path, signers: Path) -> tuple[str, Signature]:
    """Checks a record's signature against an allowed-signers file, and gives the signer's name there."""
    allowed = _read_signers(signers)
    if not (signature := read_signature(record_path)):
        raise BadSignature(f"the record is unsigned: {signature_path(record_path).name} is not beside it")
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "allowed_signers")).write_bytes(allowed.encode())
        files = ("-f", copy, "-s", signature.path.absolute())
        for name in _ssh_keygen("find-principals", *files).stdout.decode(errors="replace").splitlines():
            done = _ssh_keygen("verify", *files, "-I", name, "-n", NAMESPACE, message=record_path.read_bytes())
            if not done.returncode:
                return name, signature
    raise BadSignature(f"the record is signed with the key {signature.fingerprint}, which {signers} does not allow")


def _read_signers(path: Path) -> str:
    """Reads an allowed-signers file as any editor may have saved it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CalibrateError(f"cannot read the allowed signers {path}: {error.strerror}") from None
    text = "\n".join(data.decode(json.detect_encoding(data), "replace").splitlines()) + "\n"
    if text.strip() and not _SIGNERS_LINE.search(text):
        raise CalibrateError(
            f"{path} is not an allowed-signers file. Each line needs a name and then a public key, as in: "
            "ana@example.org ssh-ed25519 AAAA..."
        )
    return text


def _ssh_keygen(*arguments: str | Path, message: bytes | None = None) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *arguments], input=message, capture_output=True, check=False)
    except FileNotFoundError:
        raise CalibrateError("signatures need `ssh-keygen`; install OpenSSH's client, version 8.2 or later") from None
