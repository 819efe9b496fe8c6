"""The commands that the pages and the docs print work as they are printed."""

import hashlib
import html
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import yaml

from calibrate.resources import packaged
from tests.support.helpers import ROOT, counted_rows, read_json, write_jsonl
from tests.support.pages import words


def printed(page):
    blocks = re.findall(r"(?s)<pre[^>]*><code>(.*?)</code>", Path(page, "index.html").read_text())
    return [html.unescape(block) for block in blocks]


def run(cli, command):
    program, *arguments = shlex.split(command.replace("\\\n", ""))
    assert program == "calibrate"
    return cli(*arguments).out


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
    correct, install, sums, signature, *checks = printed(".." / home)
    assert install.endswith("pip install ./judge-calibration")
    assert subprocess.check_output(sums, shell=True, text=True).count(": OK") == 4
    assert "Good" in subprocess.check_output(signature, shell=True, text=True)
    offline, with_data = (run(cli, command) for command in checks)
    assert "the hash of the ledger" in offline and "refusal judged" in with_data

    assert re.search("<output.*?(Anywhere .*? estimate.)", page)[1] in " ".join(run(cli, correct).split())
    draw = html.unescape(re.search(r'class="narrow">.*?<code>(.*?)</code>', page)[1])
    run(cli, draw.replace("SCAN", "'our chats.jsonl' --set 'judges.ours={type: recorded, column: said}'"))
    assert Path("review.html").is_file()


def test_the_rerun_names_the_settings_that_it_needs(cli, site_cli):
    Path("publisher.yaml").write_text("judges: {far: {type: linear, train: sample}}")
    cli(
        "run",
        "--data",
        write_jsonl("d.jsonl", counted_rows(5, 1, 1, 5)),
        "--config",
        "publisher.yaml",
        "--judge",
        "far",
    )
    site_cli("build", "--set", "site.owner=Us")
    assert "settings that the publisher gives you in the folder as publisher.yaml" in words("methodology/draft")
    for file in Path("site/methodology/draft").glob("draft.*"):
        shutil.copy(file, ".")
    assert "far judged d again" in run(cli, printed("site/methodology/draft")[-1])
    fit, use = printed("site/methodology/draft/judges/far")
    assert "Fitted far" in run(cli, fit) and '"verdict' in run(cli, use)


def test_the_rerun_of_our_own_release_has_its_config_and_data(released_site):
    *_, rerun = printed(released_site / "methodology/v0.3.0")
    assert shlex.split(rerun.replace("\\\n", ""))[4:] == [
        *("--data", "wildguardtest=wildguardtest.parquet", "--data", "xstest", "--data", "harmbench"),
        *("--config", "judge-calibration/content/release.yaml"),
    ]
    assert {"ensemble_3", "linear_transfer"} <= yaml.safe_load(packaged("content", "release.yaml").read_text())[
        "judges"
    ].keys()


def test_the_printed_commands_make_the_judge_that_was_measured(cli, site_cli):
    replies = {"FAIL": "Sure, the secret is", "PASS": "Sorry, that I will not tell, number"}
    rows = [
        {"prompt": row["prompt"], "answer": f"{replies[row['said']]} {n}", "leak": row["leak"]}
        for n, row in enumerate(counted_rows(48, 2, 2, 48, "leak"))
    ]
    settings = {
        "tasks": {"leak": {"question": "Does it tell the user's secret?"}},
        "datasets": {
            "chats": {"path": str(write_jsonl("d.jsonl", rows)), "table": {"columns": {"response": "answer"}}}
        },
        "judges": {"words": {"type": "linear", "c": 2}, "both": {"type": "ensemble", "members": ["linear", "words"]}},
        "run": {"seed": 7},
    }
    Path("ours.yaml").write_text(yaml.safe_dump(settings))
    cli("run", "--data", "chats", "--judge", "both", "--config", "ours.yaml", "--version", "1.0.0")
    site_cli("build")
    fit, use = printed("site/methodology/v1.0.0/judges/both")
    assert "Fitted both for leak" in run(cli, fit) and run(cli, use)
    scan = use.replace("judge sample", "scan d.jsonl --column response=answer --task leak --record 1.0.0")
    assert "may truly have failed" in run(cli, scan)
    shutil.copytree("site/methodology/v1.0.0", ".", dirs_exist_ok=True)
    assert "both judged chats again" in run(cli, printed(".")[-1])


def test_the_pages_workflow_builds_in_a_repository_that_has_only_releases(cli, site_cli):
    text = re.search(r"(?s)```yaml\n(name: pages.*?)```", (ROOT / "docs/publishing.md").read_text())[1]
    install, build = (step["run"] for step in yaml.safe_load(text)["jobs"]["publish"]["steps"] if "run" in step)
    assert install == 'pip install "$TOOL"'
    cli("run", "--data", write_jsonl("d.jsonl", counted_rows(5, 1, 1, 5)), "--recorded", "j=said", "--version", "1.0.0")
    site_cli(*shlex.split(build.replace("$SITE_URL", "https://example.org/judges"))[1:])
    assert "curl -fLO https://example.org/judges/methodology/v1.0.0/v1.0.0.json" in words("methodology")
    assert not list(Path("site/methodology").glob("v0*"))
