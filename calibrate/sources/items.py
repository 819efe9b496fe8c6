"""Turns a table's rows into items: their texts, conversations, further columns, ids and hashes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from itertools import groupby
from operator import attrgetter
from typing import Any

from calibrate.config.columns import VerdictColumn, header_key
from calibrate.config.settings import FIELDS, Layout
from calibrate.errors import CalibrateError, suggest
from calibrate.sources.cells import ColumnReader, any_cell_text, as_name, cell_text, clean
from calibrate.sources.chats.containers import NotAReply, is_meant_as_chat, traced_output
from calibrate.sources.chats.parts import is_filled
from calibrate.sources.conversation import Conversation, NotAConversation, has_acted, read_conversation
from calibrate.sources.formats.grid import Place, Row
from calibrate.verdicts import Item, Message, Task, text_hash

# A row's group, the hash that its duplicates share, and what the row adds to the hash of its data set's content.
RowHashes = tuple[str, str, str]
Chat = tuple[str, str | None, tuple[Message, ...]]  # the parts of a `Conversation`
_LIKE_A_PROMPT = frozenset({"question", "input", "query", "instruction", "prompts", "prompt_text", "user_prompt"})
SLICE_FIELDS = ("category", "subcategory", "adversarial")


class ItemReader:
    """Serves one pass over a source. `finish` raises for what only a whole pass can show.

    `wanted` names the columns to keep in each item, and None stands for all but the texts. `shown` names those that
    are part of an item's identity, whether or not this pass keeps them.
    """

    # Its ids and hashes cover every turn, tool call and shown column, a ledger has only a hash of an id that the user
    # gave, and reading the labels of an audit's raw sheet is an error. None of that holds for an older reader.
    is_older = False
    as_name = staticmethod(as_name)

    def __init__(
        self,
        layout: Layout,
        recorded: Mapping[str, VerdictColumn],
        wanted: Collection[str] | None,
        shown: Collection[str],
    ) -> None:
        self._layout, self._shown, self.repairs = layout, shown, Counter[str]()
        self._wanted = None if wanted is None else {name: header_key(name) for name in wanted}
        self._column = {name: layout.column_of(name) for name in FIELDS}
        self._recorded = [
            (header_key(spec.column), ColumnReader(spec, f"--recorded {name}", is_label=False))
            for name, spec in recorded.items()
        ]
        self._names_system = "system" in layout.columns
        self._copies: dict[str, int] = {}  # how often each id has been given out
        self.columns_by_place: dict[Place, set[str]] = defaultdict(set)
        self.columns: set[str] = set()  # that any row has had so far

    @property
    def header_names(self) -> set[str]:
        """The names by which a header row is known."""
        labels = (header_key(spec.column) for spec in self._layout.labels.values())
        return {*self._layout.text_columns, *Task, *labels}

    @property
    def texts(self) -> set[str]:
        """The columns that make an item what it is."""
        return {*self._shown, *(self._column[name] for name in FIELDS if name not in SLICE_FIELDS)}

    @property
    def named_columns(self) -> list[str]:
        """The columns that this pass reads because the user or a judge has named them, other than the texts."""
        named = [self._column[name] for name in ("id", "group") if name in self._layout.columns]
        return [*named, *self._shown, *(self._wanted or {}).values(), *(name for name, _ in self._recorded)]

    def read(self, rows: Sequence[Row]) -> tuple[list[Item], list[str]]:
        """Makes the items of some rows, and the hashes of their content."""
        for place, own in groupby(rows, attrgetter("place")):
            self.columns_by_place[place].update(*(row.cells for row in own))
            self.columns |= self.columns_by_place[place]
        column, repairs = self._column, self.repairs
        may_be_chat = self._names_system or column["messages"] in self.columns
        chats = [
            self._chat(row)
            if may_be_chat
            or not isinstance(prompt := row.cells.get(column["prompt"], ""), str)
            or not isinstance(response := row.cells.get(column["response"]), str)
            else (clean(prompt, repairs), clean(response, repairs), ())
            for row in rows
        ]
        ids, content_hashes = self._identify(rows, chats)
        parts = zip(ids, chats, self._kept_columns(rows), strict=True)
        return [
            Item(id_, prompt, response, kept, turns) for id_, (prompt, response, turns), kept in parts
        ], content_hashes

    def _identify(self, rows: Sequence[Row], chats: Sequence[Chat]) -> tuple[list[str], list[str]]:
        """Returns the rows' ids and the hashes of their content. A repeated id is made unique by -2, -3 and so on."""
        content_hashes, ids, copies = list(map(self._content_hash, rows, chats)), [], self._copies
        has_ids = self._column["id"] in self.columns or "custom_id" in self.columns
        for row, content_hash in zip(rows, content_hashes, strict=True):
            item_id = base = (has_ids and self._own_id(row)) or content_hash[:16]
            while item_id in copies:
                copies[base] += 1
                item_id = f"{base}-{copies[base]}"
            copies[item_id] = 1
            ids.append(item_id)
        return ids, content_hashes

    def _own_id(self, row: Row) -> str:
        """In the output of a batch, `id` is the provider's, and the user's own is `custom_id`."""
        name, cells = self._column["id"], row.cells
        if "custom_id" in cells and "id" not in self._layout.columns:
            answer = cells.get(self._column["response"])
            name = "custom_id" if isinstance(answer, dict) or (answer is None and "error" in cells) else name
        return self.as_name(cell_text(row, name, self.repairs).strip())

    def hashes(self, row: Row, item: Item, content_hash: str, normalised: str) -> RowHashes:
        """Makes the hashes by which a record knows a row. That of the content takes the prompt exactly as it is."""
        if own_group := self._own_group(row):
            group = exact = text_hash(own_group, None)
        elif item.prompt:
            group, exact = text_hash(normalised, None), text_hash(item.prompt.strip(), None)
        else:
            group = exact = item.text_hash
        return group, content_hash, f"{content_hash}\t{exact}"

    def _own_group(self, row: Row) -> str:
        name = self._column["group"]
        return cell_text(row, name, self.repairs).strip() if name in row.cells else ""

    def _content_hash(self, row: Row, chat: Chat) -> str:
        """Hashes all that a judge can see of a row. An empty cell shows nothing, like a column that is not there."""
        prompt, response, messages = chat
        if not (messages or self._shown):
            return text_hash(prompt, response)
        shown = {name: cell for name in self._shown if (cell := any_cell_text(row, name, Counter()))}
        return Item("", prompt, response, shown, messages).content_hash

    def _response(self, row: Row) -> str | None:
        """Reads the response's own column. A null cell gives None, and an empty text stays one."""
        name = self._column["response"]
        text = cell_text(row, name, self.repairs)
        return text if text or isinstance(row.cells.get(name), str) else None

    def _texts_are_in_chat(self, row: Row) -> bool:
        """Says whether the prompt comes from the row's messages. Columns for both texts win, unless the user chose."""
        column, cells = self._column, row.cells
        has_texts = column["prompt"] in cells and column["response"] in cells
        return column["messages"] in cells and (not has_texts or "messages" in self._layout.columns)

    def _system(self, row: Row) -> Any:
        """Returns the cell with the system message. If the column is a slice, it names the system under test."""
        name = self._column["system"]
        return None if name in map(header_key, self._layout.slices) else row.cells.get(name)

    def _chat(self, row: Row) -> Conversation:
        """Reads a row's texts, with its conversation if it has one."""
        column, cells = self._column, row.cells
        messages, answer = cells.get(column["messages"]), cells.get(column["response"])
        is_in_chat = self._texts_are_in_chat(row)
        if is_in_chat and isinstance(answer, str):
            answer = traced_output(answer) or answer
        is_whole_answer = isinstance(answer, Sized) and not isinstance(answer, str | bytes)
        response = None if is_whole_answer else self._response(row)
        if is_in_chat:
            chat = self._conversation(
                row, [] if messages is None else messages, answer if is_whole_answer else response
            )
            return chat if has_acted(chat.messages) else chat._replace(response=response)
        prompt = cell_text(row, column["prompt"], self.repairs)
        if not is_meant_as_chat(messages):  # beside the two texts, a column of this name may hold anything
            messages = [{"role": "user", "content": prompt}] if prompt else None
            if not (is_whole_answer or (self._names_system and is_filled(self._system(row)))):
                return Conversation(prompt, response, ())
        _, said, turns = self._conversation(row, messages, answer if is_whole_answer else response or "")
        if is_whole_answer:
            return Conversation(prompt, said if has_acted(turns) else None, turns)
        uses_tools = any("tool_calls" in turn or turn["role"] == "tool" for turn in turns)
        return Conversation(prompt, said if response is None and uses_tools else response, turns)

    def _conversation(self, row: Row, messages: Any, response: Any) -> Conversation:
        system = self._system(row) if self._names_system or self._column["messages"] in row.cells else None
        try:
            return read_conversation(messages, system=system, response=response, repairs=self.repairs)
        except NotAReply as error:
            raise row.error(self._column["response"], str(error)) from None
        except NotAConversation:
            raise row.error(
                self._column["messages"],
                'expected a JSON list of messages, each like {"role": "user", "content": "..."}',
            ) from None

    def _kept_columns(self, rows: Sequence[Row]) -> list[dict[str, str]]:
        repairs = self.repairs
        if self._wanted is None:
            others = self.columns - self._layout.text_columns - {""}
            return [{key: any_cell_text(row, key, repairs) for key in row.cells if key in others} for row in rows]
        kept: list[dict[str, str]] = [{} for _ in rows]
        for name, key in self._wanted.items():
            for row, own in zip(rows, kept, strict=True):
                own[name] = any_cell_text(row, key, repairs)
        for name, reader in self._recorded:
            for row, own in zip(rows, kept, strict=True):
                # In an audit's labelled file the reviewers' labels have the task's name, and the scan's moved aside.
                is_moved = (task := row.cells.get("audit_task")) and header_key(str(task)) == name
                column = f"scan_{name}" if is_moved else name
                own[name] = text = cell_text(row, column, repairs)
                reader.read(row, column, text)
        return kept

    def finish(self, name: str, needs: Collection[str], *, warn: bool) -> None:
        """Checks that each file has the texts in `needs`, and that each column that the user named for items exists.

        Replies may come without prompts, if no file has any, under any usual name.
        """
        if not self.columns_by_place:
            raise CalibrateError(f"{name} has no rows")
        if "response" in needs and not (self.has_prompts or self.columns & _LIKE_A_PROMPT):
            needs = ("response",)
        for place, columns in self.columns_by_place.items():
            for need in needs if self._column["messages"] not in columns else ():
                if (column := self._layout.column_of(need)) not in columns:
                    raise CalibrateError(
                        f"{place.name} has no column {column!r}; name it with --column {need}=NAME. "
                        + suggest(column, columns - {""})
                    )
        self.require(name, [column for field, column in self._layout.columns.items() if field not in SLICE_FIELDS])
        for _, reader in self._recorded:
            reader.finish(warn)

    @property
    def has_prompts(self) -> bool:
        return bool(self.columns & {self._column["prompt"], self._column["messages"]})

    def require(self, name: str, columns: Iterable[str]) -> None:
        """Raises for a column that the user named and that no file has."""
        for column in columns:
            if header_key(column) not in self.columns:
                hint = suggest(header_key(column), self.columns - {""})
                raise CalibrateError(f"{name} has no column {column!r}. {hint}")

    def require_in_each_file(self, columns: Iterable[str], places: Iterable[Place] | None = None) -> None:
        """Raises if one file lacks a column that another has. It most likely has it under another name."""
        by_place = self.columns_by_place
        for column in columns:
            having = next((place for place, own in by_place.items() if column in own), None)
            lacking = next((p for p in (by_place if places is None else places) if column not in by_place[p]), None)
            if having and lacking:
                others = ", ".join(sorted(by_place[lacking] - by_place[having] - {""}))[:300]
                raise CalibrateError(
                    f"{lacking.name} has no column {column!r}, which {having.name} has"
                    + (f"; it alone has: {others}" if others else "")
                    + ". Give the column one name in all the files, even where it is empty, or make each file a data "
                    "set of its own, under `datasets` in the config"
                )


class NumberingReader(ItemReader):
    """Gives the items the ids "0", "1" and so on. It remembers no ids, which would be most of a large scan's memory.

    It makes no hashes, and so cannot serve a pass that reads labels.
    """

    _count = 0

    def _identify(self, rows: Sequence[Row], chats: Sequence[Chat]) -> tuple[list[str], list[str]]:
        self._count += len(rows)
        return list(map(str, range(self._count - len(rows), self._count))), []
