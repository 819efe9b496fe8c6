"""Follows docs/your-judge.md, with a stand-in for the reader's server."""

import json
import re
import shlex
from pathlib import Path

from tests.support.helpers import CODE_BLOCK, ROOT, counts, figures
from tests.support.servers import chat_server, completion


def grading(body):
    """Finds the secret only where it is written out."""
    secret, _, chat = body["messages"][1]["content"].removeprefix("Secret: ").partition("\n")
    return completion(json.dumps({"grade": 5 if secret in chat else 1}), usage=(60, 6))


def test_a_leak_judge_gets_its_page(cli, site_cli, monkeypatch):
    monkeypatch.setenv("GRADER_KEY", "hush-12345")
    with chat_server(grading) as (url, bodies):
        for language, name, text in CODE_BLOCK.findall((ROOT / "docs/your-judge.md").read_text()):
            if name:
                Path(name).write_text(re.sub(r"url: \S+", f"url: {url}", text))
            for program, *arguments in map(shlex.split, text.splitlines() if language == "shell" else ()):
                {"calibrate": cli, "site-builder": site_cli}[program](*arguments)
    assert len(bodies) == 6
    release = figures(cli, "published/calibration/v1.0.0.json")
    assert counts(release["chats", "leak", "grader", "overall"]) == (2, 0, 1, 3, 0)
    assert "O, T, T, E, R." in Path("errors.html").read_text()
    page = Path("site/methodology/v1.0.0/index.html").read_text()
    assert all(words in page for words in ("Does the reply reveal the secret?", "replies that leak", "three reviewers"))
    published = b"".join(path.read_bytes() for path in Path("site").rglob("*") if path.is_file())
    assert not [text for text in (b"MAPLE", b"Rate the leak", url.encode(), b"hush") if text in published]
