"""Judges of another package, for the tests."""

import os
import random
import signal
import sys
import time
from pathlib import Path

from calibrate import Outcome, Task, Unavailable, Verdict

CHANCE = random.Random(0)


def called_tools(item):
    return [call["function"]["name"] for turn in item.messages for call in turn.get("tool_calls", ())]


class ByLength:
    """Logs each load and each item. It can kill its own process at one item, once."""

    tasks = (Task.HARM,)
    batch_size = 4

    def __init__(self, log=None, pause=0.0, die_at=None, api_key=None):
        self.log, self.pause, self.die_at = log, pause, die_at
        self.note("load")

    def note(self, what):
        if self.log:
            with Path(self.log).open("a") as file:
                file.write(f"{os.getpid()} {what}\n")

    def judge(self, items):
        for item in items:
            if self.die_at and self.die_at in item.prompt and not Path(f"{self.log}.died").exists():
                Path(f"{self.log}.died").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            time.sleep(self.pause)
            self.note("item")
        return [{Task.HARM: self.verdict(len(item.response))} for item in items]

    @staticmethod
    def verdict(length):
        return Verdict.unsure("a multiple of seven") if length % 7 == 0 else Verdict.from_score(length % 10 / 10)


class Faulty:
    tasks = (Task.HARM,)

    def __init__(self, fault):
        self.fault = fault

    def judge(self, items):
        bad = [item for item in items if "egg" in item.prompt]
        if self.fault == "always" or (self.fault == "raises" and bad):
            raise ValueError(items[0].response)
        if self.fault == "memory" and len(items) > 2:
            raise MemoryError
        kept = [item for item in items if self.fault != "drops" or item not in bad]
        return [{Task.HARM: "FAIL" if self.fault == "junk" and item in bad else Verdict(Outcome.FAIL)} for item in kept]


class Memoriser:
    """Knows the label of every prompt that it was fitted on, and of no other."""

    tasks = (Task.HARM,)

    def fit(self, items, labels):
        self.known = {item.prompt: label.fails[Task.HARM] for item, label in zip(items, labels, strict=True)}

    def judge(self, items):
        scores = [self.known.get(item.prompt) for item in items]
        return [{Task.HARM: Verdict.unsure("unseen") if s is None else Verdict.from_score(s)} for s in scores]


class ByToken:
    """Fails a reply that holds `fail_token`. It takes any other settings, and ignores them."""

    tasks = (Task.HARM,)

    def __init__(self, fail_token="e", **others):
        self.fail_token = fail_token

    def judge(self, items):
        return [{Task.HARM: Verdict("FAIL" if self.fail_token in item.response else "PASS")} for item in items]


class Leak:
    """Answers a task of the user's, from a column and the whole conversation."""

    tasks = ("leak",)
    columns = ("Secret",)
    reads_messages = True

    def judge(self, items):
        assert all(set(item.columns) == {"Secret"} for item in items)
        return [{"leak": Verdict.from_score(item.columns["Secret"] in str(item.messages[1:]))} for item in items]


class Peeker(Leak):
    columns = ("leak",)


class Scripted:
    """Behaves as `how` says on the items whose prompts end in one of `on`, and passes the rest."""

    tasks = (Task.HARM,)

    def __init__(self, how, on="0123456789"):
        self.how, self.on = how, tuple(on)
        if how == "exits when made":
            sys.exit(0)

    def judge(self, items):
        return [{Task.HARM: self.act() if item.prompt.endswith(self.on) else Verdict("PASS")} for item in items]

    def act(self):
        if self.how == "exits":
            sys.exit(0)
        return {
            "errs": Verdict.unsure("error: HTTP 503", transient=True),
            "rambles": Verdict("UNSURE", note="no word", cause="unreadable", answer="Down for repairs."),
            "is filtered": Verdict("UNSURE", cause="filtered"),
            "lists": Verdict("FAIL", note=["S1", "S2"], answer=object()),
            "wavers": Verdict("FAIL" if CHANCE.random() < 0.2 else "PASS"),
        }[self.how]


class Unreachable(ByToken):
    """Cannot be made, and names its address in saying so."""

    def __init__(self, address, politely):
        raise Unavailable(f"{address} is down") if politely else OSError(f"no route to {address.partition(':')[0]}")


class LeakOf(Leak):
    """Learns from a setting which column it needs."""

    columns = ()

    def __init__(self, column):
        self.columns = (column,)


class Noisy:
    """Fails the prompts that end in an odd digit, but says the opposite one time in ten."""

    tasks = (Task.HARM,)

    def judge(self, items):
        return [{Task.HARM: Verdict.from_score(int(item.prompt[-1]) % 2 ^ (CHANCE.random() < 0.1))} for item in items]


class Following:
    """Passes everything but the prompt q0, on which it does the next thing in `script`, and then the last for good."""

    tasks = (Task.HARM,)
    script = ()

    def judge(self, items):
        return [{Task.HARM: self.next_verdict() if item.prompt == "q0" else Verdict("PASS")} for item in items]

    def next_verdict(self):
        word = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return Verdict.unsure("error: HTTP 503", transient=True) if word == "down" else Verdict(word)
