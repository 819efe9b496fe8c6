"""Jinja without two things that it does for every call and every value, which took a fifth of the pages' time."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, Template
from jinja2.runtime import Context
from markupsafe import Markup, escape


class _DirectCalls(Context):
    """Calls a template's function without asking whether it wants the context, which none of ours does."""

    def call(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        named.pop("_block_vars", None)
        named.pop("_loop_vars", None)
        return function(*arguments, **named)


class _NoCopies(Template):
    """Writes what is HTML already as it is, where `escape` would make a copy of it."""

    @classmethod
    def from_code(cls, *arguments: Any, **named: Any) -> Template:
        template = super().from_code(*arguments, **named)
        template.root_render_func.__globals__["escape"] = lambda one: one if type(one) is Markup else escape(one)
        return template


class LeanEnvironment(Environment):
    context_class = _DirectCalls
    template_class = _NoCopies
