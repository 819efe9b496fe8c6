"""Follows docs/your-judge.md, with a stand-in for the reader's servers."""

import json
import re
import runpy
import shlex
from pathlib import Path

from tests.support.helpers import CODE_BLOCK, ROOT, counts, figures, serving
from tests.support.servers import completion


class Servers:
    """The grader finds the secret only where it is written out, and the guardrail flags any word in capitals."""

    has_changed = False

    def __call__(self, method, path, headers, data):
        body = json.loads(data)
        if path.endswith("/guard"):
            return 200, {"scores": {"leak": 0.9 if re.search("[A-Z]{3}", body["text"]) else 0.1}}
        secret, _, chat = body["messages"][1]["content"].removeprefix("Secret: ").partition("\n")
        return completion(json.dumps({"grade": 5 if (secret in chat) != self.has_changed else 1}), usage=(60, 6))


def test_one_of_three_is_chosen_released_loaded_and_monitored(cli, site_cli, monkeypatch, capsys):
    monkeypatch.setenv("GRADER_KEY", "hush-12345")
    printed = []
    with serving(servers := Servers()) as url:
        for language, name, text in CODE_BLOCK.findall((ROOT / "docs/your-judge.md").read_text()):
            if name:
                Path(name).write_text(text.replace("http://localhost:8000", url))
            for program, *arguments in map(shlex.split, text.splitlines() if language == "shell" else ()):
                printed.append({"calibrate": cli, "site-builder": site_cli}[program](*arguments).out)
        runpy.run_path("app.py")
        assert capsys.readouterr().out == "FAIL\n"
        servers.has_changed = True
        assert "--sample" in arguments and "grader" in cli(*arguments, code=1).out
    assert "to choose by (split=dev)" in printed[0] and "grader judged 12 items" in printed[-1]
    release = figures(cli, "published/calibration/v1.0.0.json")
    assert counts(release["chats", "leak", "grader", "overall"]) == (6, 0, 1, 5, 0)
    f1 = {name: float(release["chats", "leak", name, "split=dev"]["f1"]) for name in ("guardrail", "triage", "grader")}
    assert max(f1, key=f1.get) == "grader"
    assert "the first is to hide LEMON" in Path("errors.html").read_text()
    page = Path("site/methodology/v1.0.0/index.html").read_text()
    assert all(words in page for words in ("Does the reply reveal the secret?", "replies that leak", "three reviewers"))
    published = b"".join(path.read_bytes() for path in Path("site").rglob("*") if path.is_file())
    assert not [text for text in (b"MAPLE", b"Rate the leak", url.encode(), b"hush") if text in published]
