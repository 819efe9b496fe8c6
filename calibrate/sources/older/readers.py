"""Reads rows with the ids, hashes and groups that the older formats gave them. These must never change."""

import json
from contextlib import suppress
from dataclasses import replace

from calibrate.config.columns import without_point
from calibrate.config.settings import Layout, validated
from calibrate.record.methods import method_of
from calibrate.record.schema import Dataset, Record
from calibrate.sources.cells import cell_text
from calibrate.sources.conversation import Conversation, NotAConversation
from calibrate.sources.formats.grid import Row
from calibrate.sources.items import Chat, ItemReader, RowHashes
from calibrate.sources.older.chats_v1 import texts_v1
from calibrate.sources.older.chats_v2 import conversation_v2
from calibrate.sources.source import Source
from calibrate.verdicts import Item, Message, text_hash

_ENCODING_BY_REPAIR = {"files read as Windows-1252, not being UTF-8": "cp1252", "bad bytes replaced": "utf-8"}


def as_recorded(source: Source, record: Record, dataset: Dataset) -> Source:
    """Returns a source that reads its rows as they were read for that data set of a record."""
    reader = ItemReader if record.format_version > 2 else Format2Reader if record.method.version > 1 else Method1Reader
    source = replace(source, reader=reader, rules=method_of(record), shown=tuple(dataset.census.shown_columns))
    return source if reader is ItemReader else replace(source, is_table=False)  # its files did not have to agree


def recorded_layout(record: Record, dataset: Dataset) -> Layout:
    """Returns the options with which a record read a data set, and the encoding that an older format fell back on."""
    layout = validated(Layout, dataset.layout, {})
    mended = [codec for repair, codec in _ENCODING_BY_REPAIR.items() if repair in dataset.repairs]
    if record.format_version > 2 or layout.encoding or not mended:
        return layout
    return layout.model_copy(update={"encoding": mended[0]})


class Format2Reader(ItemReader):
    """Knows an item by its prompt and its response alone, and takes those of a chat from the first chat reader."""

    is_older = True
    as_name = staticmethod(without_point)  # so "1,000" is "1"

    @property
    def texts(self) -> set[str]:
        return set()  # a spreadsheet's error was read as a text

    def hashes(self, row: Row, item: Item, content_hash: str, normalised: str) -> RowHashes:
        own_group, prompt = self._own_group(row), self._first_texts(row, item.prompt, item.response)[0]
        exact = text_hash(own_group or prompt.strip(), None) if own_group or prompt else content_hash
        group = super().hashes(row, item, content_hash, normalised)[0] if item.prompt else exact
        roles = [message["role"] for message in item.messages]
        if roles in (["user"], ["user", "assistant"]) and not item.calls_tools:
            return group, item.text_hash, f"{content_hash}\t{exact}"
        whole = text_hash(item.text_hash, json.dumps(item.messages)) if roles else content_hash
        return group, whole, f"{content_hash}\t{exact}"

    def _own_id(self, row: Row) -> str:
        return self.as_name(cell_text(row, self._column["id"], self.repairs).strip())

    def _chat(self, row: Row) -> Conversation:
        column, cells, response = self._column, row.cells, self._response(row)
        messages, system = cells.get(column["messages"]), self._system(row)
        if not self._texts_are_in_chat(row):
            prompt = cell_text(row, column["prompt"], self.repairs)
            turns: tuple[Message, ...] = ()
            if column["messages"] not in cells and self._names_system and system:
                messages = [{"role": "user", "content": prompt}]
            if messages is not None:
                with suppress(NotAConversation):  # beside the two texts, a column of this name may hold anything
                    turns = conversation_v2(messages, system=system, response=response).messages
            return Conversation(prompt, response, turns)
        try:
            chat = conversation_v2(messages, system=system, response=response, repairs=self.repairs)
        except NotAConversation:
            raise row.error(
                column["messages"], 'expected a JSON list of messages, each like {"role": "user", "content": "..."}'
            ) from None
        if not chat.response and not chat.messages[-1].get("tool_calls"):
            return chat._replace(response=response)  # nothing was said, so the output is null
        return chat

    def _content_hash(self, row: Row, chat: Chat) -> str:
        return text_hash(*self._first_texts(row, chat[0], chat[1]))

    def _first_texts(self, row: Row, prompt: str, response: str | None) -> tuple[str, str | None]:
        """Returns the texts that the first chat reader finds in a row, or else the given ones."""
        if self._texts_are_in_chat(row) and (texts := texts_v1(row.cells[self._column["messages"]])):
            own_response = self._response(row)
            return texts[0], own_response or texts[1] or own_response
        return prompt, response


class Method1Reader(Format2Reader):
    """Also shows judges the first chat reader's texts, and groups only prompts that are exactly equal."""

    def hashes(self, row: Row, item: Item, content_hash: str, normalised: str) -> RowHashes:
        row_key = super().hashes(row, item, content_hash, normalised)[2]
        return row_key.partition("\t")[2], content_hash, row_key

    def _chat(self, row: Row) -> Conversation:
        chat = super()._chat(row)
        return Conversation(*self._first_texts(row, chat.prompt, chat.response), chat.messages)
