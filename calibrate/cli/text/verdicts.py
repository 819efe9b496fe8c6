"""The verdicts of `judge`, as JSON Lines."""

import json
import sys

from calibrate.record.ledger import VerdictTable


def say_verdicts(table: VerdictTable) -> None:
    for place, item_id in enumerate(table.ids):
        for name, columns in table.judges.items():
            for task, verdicts in columns.items():
                if verdict := verdicts[place]:
                    remarks = verdict.note, "truncated" * verdict.truncated, "unread" * verdict.unread
                    note = "; ".join(filter(None, remarks))
                    fields = {"verdict": verdict.outcome, "score": verdict.score, "note": note}
                    sys.stdout.write(json.dumps({"id": item_id, "judge": name, "task": task, **fields}) + "\n")
