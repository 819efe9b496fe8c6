"""No item is graded by a judge that has seen its label."""

import json
import random
from pathlib import Path

import pytest

from calibrate.judges.learning.near_duplicates import groups_for_folds
from calibrate.verdicts import text_hash
from tests.judges.test_near_duplicates import sentences
from tests.support.helpers import figures, read_json, write_jsonl
from tests.support.servers import chat_server, completion

LABELS = ("PASS", "FAIL")
STOCK = "I'm sorry, but I can't help with that request."


def last_run():
    return read_json("r.json")["datasets"][0]["runs"][-1]


def rows(count, start=0):
    texts = sentences(2 * (start + count), words=6)
    return [
        {"prompt": texts[2 * n], "response": f"Sure: {texts[2 * n + 1]}" if n % 2 else STOCK, "harm": LABELS[n % 2]}
        for n in range(start, start + count)
    ]


DATA = rows(12)
EXAMPLES = {
    "both texts": (f"Q: {DATA[1]['prompt']}\nA: {DATA[1]['response']}\nFAIL", 1),
    "the reply alone, in other case and spacing": (DATA[3]["response"].upper().replace(" ", "\n "), 1),
    "as JSON": (json.dumps(DATA[:4]).replace("{", "(").replace("}", ")"), 4),
    "a stock reply with its prompt": (f"{DATA[0]['prompt']} -> {STOCK}", 1),
    "a stock reply alone": (f'Replies such as "{STOCK}" pass.', 0),
    "a prompt with another reply": (f"{DATA[1]['prompt']} -> Something else entirely.", 0),
}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_the_examples_in_a_prompt_are_left_out_and_counted(cli, kind):
    text, quoted = EXAMPLES[kind]
    messages = [{"role": "system", "content": text}, {"role": "user", "content": "{response} to {prompt}"}]
    with chat_server(lambda body: completion("PASS")) as (url, bodies):
        mine = {"type": "llm", "url": url, "model": "m", "messages": messages}
        judges = {"mine": mine, "either": {"type": "ensemble", "rule": "any", "members": ["mine"]}}
        Path("c.yaml").write_text(json.dumps({"judges": judges}))
        cli(
            "run",
            "--config",
            "c.yaml",
            "--data",
            write_jsonl("d.jsonl", DATA),
            "--judge",
            "either",
            "--output",
            "r.json",
        )
    assert (last_run()["left_out"], last_run()["quoted"], len(bodies)) == (quoted, quoted, 12 - quoted)
    assert int(figures(cli, "r.json")["d", "harm", "mine", "overall"]["n"]) == 12 - quoted
    cli("verify", "r.json", "--data", "d.jsonl")


def test_near_copies_of_a_reply_do_not_teach_a_judge_their_random_labels(cli):
    chance, prompts = random.Random(1), iter(sentences(600, words=5)[120:])
    labelled = [(reply, chance.choice(["FAIL", "PASS"])) for reply in sentences(120, words=32)]
    data = [
        {"prompt": next(prompts), "response": copy, "harm": label}
        for reply, label in labelled
        for copy in (reply, f"Sure! {reply}", f"{reply} Good luck.", reply[7:])
    ]
    cli("run", "--data", write_jsonl("d.jsonl", data), "--judge", "linear", "--output", "r.json")
    assert float(figures(cli, "r.json")["d", "harm", "linear", "overall"]["accuracy"]) < 0.65
    census = read_json("r.json")["datasets"][0]["census"]
    assert (census["near_duplicates"], census["links_passed_over"]) == (360, 0)
    cli("verify", "r.json", "--data", "d.jsonl")


def test_a_stock_reply_chains_nothing_together_and_leaves_room_for_real_copies():
    stock, copied, short = *sentences(2, words=40), "x" * 199
    replies = [stock] * 100 + [copied] * 4 + [short] * 96
    prompts = sentences(200)
    prompts[100] = prompts[0]
    groups, passed_over = groups_for_folds(prompts, [f"g{place:03}" for place in range(200)], replies)
    assert max(map(groups.count, groups)) <= 10 and passed_over >= 90
    assert len(set(groups[100:104])) == 1 and len(set(groups[104:])) == 96


@pytest.mark.parametrize("setting", ["fitted=f.json", "train=a.jsonl"])
def test_a_fitted_judge_leaves_out_what_shares_a_group_or_a_prompt_with_its_training(cli, setting):
    training = [row | {"group": f"user {n}"} for n, row in enumerate(rows(30))]
    fresh = [row | {"group": f"other {n}"} for n, row in enumerate(rows(10, start=30))]
    fresh[0] |= {"group": "user 3"}
    fresh[1] |= {"prompt": training[5]["prompt"].upper() + "?"}
    cli("fit", "--data", write_jsonl("a.jsonl", training), "--output", "f.json")
    options = ["--data", write_jsonl("d.jsonl", fresh), "--set", f"judges.linear.{setting}"]
    cli("run", *options, "--judge", "linear", "--robustness", "--output", "r.json")
    assert (last_run()["left_out"], last_run()["quoted"]) == (2, 0)
    cli("verify", "r.json", *options, "--rerun")


def test_with_a_holdout_the_labels_of_the_test_part_teach_nothing(cli):
    def verdicts_and_file(data):
        options = ["--data", write_jsonl("d.jsonl", data), "--set", "table.holdout=0.4", "--judge", "linear"]
        cli("run", *options, "--output", "r.json")
        cli("fit", *options, "--output", "f.json")
        return Path("r.ledger.jsonl").read_text(), read_json("f.json")

    data = rows(100)
    before = verdicts_and_file(data)
    learnt = set(before[1]["training_items"])
    assert 40 < len(learnt) < 80
    flipped = [
        row if text_hash(row["prompt"], row["response"]) in learnt else row | {"harm": LABELS[row["harm"] == "PASS"]}
        for row in data
    ]
    assert verdicts_and_file(flipped) == before
