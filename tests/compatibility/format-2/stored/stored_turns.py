from pathlib import Path

from calibrate import Verdict


class ByTurns:
    tasks = ("leak",)

    def judge(self, items):
        Path("plugin-was-asked").touch()
        return [{"leak": Verdict.from_score("4711" in str(item.messages[1:]))} for item in items]
