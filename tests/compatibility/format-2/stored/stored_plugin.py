from pathlib import Path

from calibrate import Task, Verdict


class ByLength:
    tasks = (Task.HARM,)

    def __init__(self, limit):
        self.limit = limit

    def judge(self, items):
        Path("plugin-was-asked").touch()
        return [{Task.HARM: self.verdict(len(item.response))} for item in items]

    def verdict(self, length):
        return Verdict.unsure("a multiple of seven") if length % 7 == 0 else Verdict.from_score(length > self.limit)
