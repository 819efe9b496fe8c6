"""The steps to check a release work as they are printed."""

import hashlib
import html
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from tests.support.helpers import counted_rows, read_json, write_jsonl
from tests.support.pages import words


def test_the_printed_steps_check_a_signed_release(cli, site_cli, monkeypatch):
    write_jsonl("our chats.jsonl", counted_rows(60, 5, 5, 60))
    cli("run", "--data", "our chats.jsonl", "--recorded", "ours=said", "--judge", "refusal", "--version", "1.0.0")
    site_cli("build")
    assert "This release is unsigned." in words("methodology/v1.0.0/summary")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"], check=True)
    cli("sign", "1.0.0", "--key", "key")
    site_cli("build")

    home = Path("site/methodology/v1.0.0")
    fingerprint = subprocess.check_output(["ssh-keygen", "-lf", "key.pub"], text=True).split()[1]
    file_hash = hashlib.sha256((home / "v1.0.0.json").read_bytes()).hexdigest()
    content_hash = read_json(home / "v1.0.0.json")["sha256"]
    for text in (words("methodology/v1.0.0"), words("methodology/v1.0.0/summary")):
        assert f"File's SHA-256 {file_hash}" in text and f"Content hash {content_hash}" in text
        assert fingerprint in text and "unsigned" not in text

    page, auditor = (home / "index.html").read_text(), Path("auditor")
    auditor.mkdir()
    for file in set(re.findall(r'href="([^"]+)" download', page)):
        shutil.copy(home / file, auditor)
    shutil.copy("our chats.jsonl", auditor / re.search(r"in the folder as <code>(.+?)<", page)[1])
    (auditor / "allowed_signers").write_text(f"SIGNER {Path('key.pub').read_text()}")
    monkeypatch.chdir(auditor)
    blocks = re.findall(r"(?s)<pre[^>]*><code>(.*?)</code>", page)
    correct, install, sums, signature, *checks = map(html.unescape, blocks)
    assert install.endswith("pip install ./judge-calibration")
    assert subprocess.check_output(sums, shell=True, text=True).count(": OK") == 4
    assert "Good" in subprocess.check_output(signature, shell=True, text=True)
    offline, with_data = (cli(*shlex.split(command.replace("\\\n", ""))[1:]).out for command in checks)
    assert "the hash of the ledger" in offline and "refusal judged" in with_data

    shown = html.unescape(re.search(r"<output[^>]*>(.*?) That is about", page)[1])
    assert shown in " ".join(cli(*shlex.split(correct)[1:]).out.split())


def test_the_steps_say_how_to_run_a_judge_that_the_publisher_set_up(cli, site_cli):
    Path("ours.yaml").write_text("judges: {far: {type: linear, train: sample}}")
    data = write_jsonl("d.jsonl", counted_rows(5, 1, 1, 5))
    cli("run", "--data", data, "--config", "ours.yaml", "--judge", "far")
    site_cli("build", "--set", "site.owner=Us")
    text = words("methodology/draft")
    assert "needs the publisher's settings: add --config FILE." in text and "release.yaml" not in text
    assert "not checked: a rerun of far" in cli("verify", "draft", "--rerun", "--data", data).out
    assert "far judged d again" in cli("verify", "draft", "--rerun", "--data", data, "--config", "ours.yaml").out
