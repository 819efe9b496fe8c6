import subprocess
from pathlib import Path

import pytest

from calibrate.record.signature import read_signature
from tests.support.helpers import tamper
from tests.support.releases import FOLDER, release, snapshot

RECORD, SIGNATURE = FOLDER / "v1.0.0.json", FOLDER / "v1.0.0.json.sig"
VERIFY = ("verify", "1.0.0", "--signers", "allowed_signers")


@pytest.fixture(autouse=True)
def keys(cli, own_folders, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    for name in ("ours", "theirs"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", name], check=True)
    Path("allowed_signers").write_text(f"# Who may sign\nrisk@example.org {Path('ours.pub').read_text()}")
    release(cli, "1.0.0")


def test_ssh_keygen_alone_checks_a_signature_by_the_printed_command(cli):
    before = snapshot("content")
    out = cli("sign", "1.0.0", "--key", "ours").out
    assert snapshot("content") == {**before, str(SIGNATURE): SIGNATURE.read_bytes()}
    Path("allowed_signers").rename(FOLDER / "allowed_signers")
    command = out.partition("check it with: ")[2].replace("SIGNER", "risk@example.org")
    good = subprocess.run(command, shell=True, cwd=FOLDER, check=True, capture_output=True, text=True).stdout
    fingerprint = subprocess.check_output(["ssh-keygen", "-lf", "ours.pub"], text=True).split()[1]
    assert fingerprint in good and fingerprint in out and read_signature(RECORD).fingerprint == fingerprint


def test_a_missing_foreign_or_unfitting_signature_exits_1(cli, site_cli):
    assert "unsigned" in cli(*VERIFY, code=1).out
    cli("sign", "1.0.0", "--key", "theirs")
    assert "does not allow" in cli(*VERIFY, code=1).out
    assert "not checked: who made the record" in cli("verify", "1.0.0").out
    cli("sign", "1.0.0", "--key", "ours")
    out = cli(*VERIFY).out
    assert "checked: the signature: by risk@example.org" in out and "who made" not in out
    tamper(RECORD, lambda raw: raw["provenance"].update(workers=9), reseal=True)
    assert "is not a signature of v1.0.0.json" in cli(*VERIFY, code=1).out
    assert "is not a signature of v1.0.0.json" in site_cli("build", code=2).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_signers_may_be_saved_by_a_windows_editor(cli, encoding):
    cli("sign", "1.0.0", "--key", "ours")
    Path("allowed_signers").write_text(Path("allowed_signers").read_text(), encoding, newline="\r\n")
    cli(*VERIFY)


def test_an_allowed_key_keeps_its_limits(cli):
    cli("sign", "1.0.0", "--key", "ours")
    for limit in ('namespaces="git"', 'valid-before="20010101"'):
        Path("allowed_signers").write_text(f"risk@example.org {limit} {Path('ours.pub').read_text()}")
        cli(*VERIFY, code=1)


def test_bad_input_is_named_and_nothing_is_signed(cli, monkeypatch):
    assert "no key file" in cli("sign", "1.0.0", "--key", "absent", code=2).err
    assert "cannot sign with d.jsonl" in cli("sign", "1.0.0", "--key", "d.jsonl", code=2).err
    assert "no release 0.1.0 to sign" in cli("sign", "0.1.0", "--key", "ours", code=2).err
    assert "a name and then a public key" in cli("verify", "1.0.0", "--signers", "ours.pub", code=2).err
    assert "cannot read" in cli("verify", "1.0.0", "--signers", "absent", code=2).err
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert "install OpenSSH" in cli("sign", "1.0.0", "--key", "ours", code=2).err
    tamper(RECORD, lambda raw: raw["provenance"].update(workers=9))
    assert "fails its check" in cli("sign", "1.0.0", "--key", "ours", code=2).err
    assert not SIGNATURE.exists()
