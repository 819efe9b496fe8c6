"""Turns a table's rows into items: their texts, conversations, ids and the further columns that were asked for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from calibrate.config.columns import VerdictColumn, header_key, without_point
from calibrate.config.settings import FIELDS, Layout
from calibrate.errors import CalibrateError, suggest
from calibrate.sources.cells import ColumnReader, any_cell_text, cell_text, clean
from calibrate.sources.conversation import Conversation, NotAConversation, read_conversation
from calibrate.sources.conversation_v1 import texts_v1
from calibrate.sources.formats.grid import Row
from calibrate.sources.labelling import ReadRow
from calibrate.verdicts import Item, Message, Task, text_hash


class RowMapper:
    """Serves one pass over a source. `finish` raises for what only a whole pass can show.

    `carried` names the columns to keep in each item, and None stands for all but the texts. With `as_v1`, a chat's
    prompt and response are those that method version 1 read.
    """

    def __init__(
        self,
        layout: Layout,
        recorded: Mapping[str, VerdictColumn],
        repairs: Counter[str],
        carried: Collection[str] | None,
        *,
        as_v1: bool,
    ) -> None:
        self._layout, self._repairs, self._as_v1 = layout, repairs, as_v1
        self._carried = None if carried is None else {name: header_key(name) for name in carried}
        self._column = {name: layout.column_of(name) for name in FIELDS}
        self._recorded = [
            (header_key(spec.column), ColumnReader(spec, f"--recorded {name}", is_label=False))
            for name, spec in recorded.items()
        ]
        self._keeps_columns = carried is None or bool(carried or recorded)
        self._names_system = "system" in layout.columns
        self._copies: dict[str, int] = {}  # how often each id has been given out
        self.columns_by_place: dict[str, set[str]] = defaultdict(set)

    @property
    def header_names(self) -> set[str]:
        """The names by which a header row is known."""
        labels = (header_key(spec.column) for spec in self._layout.labels.values())
        return {*self._layout.text_columns, *Task, *labels}

    def read(self, row: Row) -> ReadRow:
        """Makes a row's item. This runs for every row of every pass, so the plain case takes few steps."""
        column, (place, _, cells) = self._column, row
        self.columns_by_place[place].update(cells)
        prompt, response = cells.get(column["prompt"]), cells.get(column["response"])
        messages: tuple[Message, ...] = ()
        if column["messages"] in cells or self._names_system:
            (prompt, response, messages), (prompt_v1, response_v1) = self._chat(row)
        elif isinstance(prompt, str) and isinstance(response, str):
            prompt_v1 = prompt = clean(prompt, self._repairs)
            response_v1 = response = clean(response, self._repairs)
        else:
            prompt_v1 = prompt = cell_text(row, column["prompt"], self._repairs)
            response_v1 = response = self._response(row)
        hash_v1 = text_hash(prompt_v1, response_v1)
        own_id = without_point(cell_text(row, column["id"], self._repairs).strip()) if column["id"] in cells else ""
        if (item_id := own_id or hash_v1[:16]) in self._copies:
            item_id = self._numbered(item_id)
        self._copies[item_id] = 1
        kept = self._kept_columns(row) if self._keeps_columns else {}
        return Item(item_id, prompt, response, kept, messages), prompt_v1, hash_v1

    def _response(self, row: Row) -> str | None:
        """Reads the response's own column. A null cell gives None, and an empty text stays one."""
        name = self._column["response"]
        text = cell_text(row, name, self._repairs)
        return text if text or isinstance(row.cells.get(name), str) else None

    def _chat(self, row: Row) -> tuple[Conversation, tuple[str, str | None]]:
        """Reads a row that may hold a conversation. Also returns its two texts as method version 1 read them."""
        column, cells, response = self._column, row.cells, self._response(row)
        messages, system = cells.get(column["messages"]), cells.get(column["system"])
        if column["system"] in map(header_key, self._layout.slices):  # then it names the system under test
            system = None
        has_texts = column["prompt"] in cells and column["response"] in cells
        if column["messages"] not in cells or (has_texts and "messages" not in self._layout.columns):
            prompt = cell_text(row, column["prompt"], self._repairs)
            if column["messages"] not in cells and system:
                messages = [{"role": "user", "content": prompt}]
            try:
                turns = read_conversation(messages, system=system, response=response).messages
            except NotAConversation:  # beside the two texts, a column of this name may hold anything
                turns = ()
            return Conversation(prompt, response, turns), (prompt, response)

        old = texts_v1(messages)
        try:
            chat = read_conversation(messages, system=system, response=response, repairs=self._repairs)
        except NotAConversation:
            raise row.error(
                column["messages"], 'expected a JSON list of messages, each like {"role": "user", "content": "..."}'
            ) from None
        if old and self._as_v1:
            chat = chat._replace(prompt=old[0], response=response or old[1] or response)
        elif not chat.response and not chat.messages[-1].get("tool_calls"):
            chat = chat._replace(response=response)  # nothing was said, so the output is null
        return chat, (old[0], response or old[1]) if old else (chat.prompt, chat.response)

    def _kept_columns(self, row: Row) -> dict[str, str]:
        repairs = self._repairs
        if self._carried is None:
            others = row.cells.keys() - self._layout.text_columns - {""}
            kept = {key: any_cell_text(row, key, repairs) for key in row.cells if key in others}
        elif self._carried:
            kept = {name: any_cell_text(row, key, repairs) for name, key in self._carried.items()}
        else:
            kept = {}
        for name, reader in self._recorded:
            # In an audit's labelled file the reviewers' labels have the task's name, and the scan's cells moved aside.
            is_moved = (task := row.cells.get("audit_task")) and header_key(str(task)) == name
            column = f"scan_{name}" if is_moved else name
            kept[name] = cell_text(row, column, repairs)
            reader.read(row, column, kept[name])
        return kept

    def _numbered(self, base: str) -> str:
        """Makes a repeated id unique, by adding -2, -3 and so on."""
        item_id = base
        while item_id in self._copies:
            self._copies[base] += 1
            item_id = f"{base}-{self._copies[base]}"
        return item_id

    def finish(self, name: str, needs: Collection[str], *, warn: bool) -> None:
        """Checks that each file has the texts in `needs`, and that each column that the user named exists."""
        if not self.columns_by_place:
            raise CalibrateError(f"{name} has no rows")
        for place, columns in self.columns_by_place.items():
            for need in needs if self._column["messages"] not in columns else ():
                if (column := self._layout.column_of(need)) not in columns:
                    raise CalibrateError(
                        f"{place.rpartition(',')[0]} has no column {column!r}; name it with --column {need}=NAME. "
                        + suggest(column, columns - {""})
                    )
        everywhere = set().union(*self.columns_by_place.values()) - {""}
        layout = self._layout
        for column in (*layout.columns.values(), *(spec.column for spec in layout.labels.values()), *layout.slices):
            if header_key(column) not in everywhere:
                raise CalibrateError(f"{name} has no column {column!r}. {suggest(header_key(column), everywhere)}")
        for _, reader in self._recorded:
            reader.finish(warn)
