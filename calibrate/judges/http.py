"""Any JSON API as a judge, such as a moderation endpoint, a guardrail service or Anthropic's messages API."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from pydantic import JsonValue

from calibrate.backends.question import Backend, Question
from calibrate.config.privacy import secrets_in
from calibrate.config.settings import Map, ReadOnly
from calibrate.judges.models.asking import Inquiry
from calibrate.judges.models.reading import ApiReading
from calibrate.judges.models.templated import TemplatedSpec


class HttpSpec(TemplatedSpec):
    """The placeholders in `body` are filled in, and only then is it made JSON. So an item's text stays text."""

    template_name: ClassVar[str] = "body"

    body: Map[str, JsonValue] = ReadOnly()
    read: ApiReading = ApiReading()

    def describe(self) -> str:
        return "A service behind a JSON API, sent its owner's request exactly as it was written."

    def inquiries(self) -> Sequence[Inquiry]:
        question = Question(lambda texts: json.dumps(self._filled(texts), ensure_ascii=False), verbatim=True)
        reader = partial(self.read.verdict, threshold=self.threshold, min_mass=0)
        return [Inquiry(question, self._texts, {self.tasks[0]: reader})]

    def _model_key(self) -> list[Any]:
        return [self.url]

    def _backend(self) -> Backend:
        from calibrate.backends.endpoint.backend import EndpointBackend

        return EndpointBackend(replace(self._server(None, probe=False), other_secrets=secrets_in(self.body)), None)
