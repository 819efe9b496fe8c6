"""Stand-ins for OpenAI-compatible servers, which answer and complain as the real ones do."""

import json
import math
from contextlib import contextmanager

from calibrate.judges.core.safely import judge_safely
from tests.support.helpers import items, serving

ASK = [{"role": "user", "content": "Judge this: {response}"}]


def completion(content, finish="stop", *, usage=None, **choice):
    text = content if isinstance(content, str) else None
    reply = {"choices": [{"text": text, "message": {"content": content}, "finish_reason": finish, **choice}]}
    counts = {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}
    return 200, reply | counts


def refusal(status, message, **fields):
    return status, {"error": {"message": message, "type": "invalid_request_error", "param": None, **fields}}


def chances(*steps):
    """Log-probabilities in the chat shape. Each step is a token, and the chances of all that could stand there."""
    return {
        "content": [
            {"token": token, "top_logprobs": [{"token": k, "logprob": math.log(v)} for k, v in top.items()]}
            for token, top in steps
        ]
    }


def reasoning_model(body, answer="FAIL", thinking=300):
    """As OpenAI's: it refuses three parameters, one at a time, and its thinking counts against the token cap."""
    if "max_tokens" in body:
        message = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
        return refusal(400, message, param="max_tokens")
    if body.get("temperature", 1) != 1:
        return refusal(400, "Unsupported value: 'temperature' does not support 0 with this model.", param="temperature")
    if body.get("logprobs"):
        return refusal(403, "You are not allowed to request logprobs from this model")
    if (cap := body.get("max_completion_tokens", math.inf)) <= thinking:
        return completion("", "length", usage=(50, cap))
    return completion(answer, usage=(50, thinking + 1))


@contextmanager
def chat_server(respond):
    """Yields a server's address, and the list of the bodies that it is sent. `respond` takes a body."""
    bodies = []

    def handle(method, path, headers, data):
        bodies.append(body := json.loads(data))
        return respond(body)

    with serving(handle) as url:
        yield f"{url}/v1", bodies


def judged(spec, some, answers=None):
    """Returns a spec's judgements of some items, and what its judge had to adapt."""
    with spec.resolve().spec.open(answers) as judge:
        judgements = judge_safely(judge, some)
    served = [verdict.served for judgement in judgements for verdict in judgement.values() if verdict.served]
    return judgements, served[-1].adapted if served else {}


def ask(kind, respond, responses=("A reply.",), **settings):
    """Returns the judgements of a judge of this kind, behind a server that answers with `respond`."""
    with chat_server(respond) as (url, _):
        return judged(kind(url=url, **{"probe": False, "retries": 0, **settings}), items(*responses))[0]
