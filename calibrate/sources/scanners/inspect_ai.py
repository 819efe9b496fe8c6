"""Reads Inspect's logs: the .eval archive, a sample at a time, and the .json document."""

import copy
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from calibrate.config.columns import FALSE_WORDS, TRUE_WORDS
from calibrate.errors import CalibrateError
from calibrate.sources.conversation import read_conversation
from calibrate.sources.formats.text import DataFile
from calibrate.sources.scanners.log import FAILED, PASSED, UNSURE, LogOutput, Mark, ScannerLog, has_keys, target_name
from calibrate.verdicts import Outcome

MAX_MEMBER = 1 << 28  # unpacked bytes in one sample of an archive
_ZSTANDARD = 93  # its number among the ZIP format's methods
_HEADERS = ("header.json", "_journal/start.json")  # a run that did not finish has only the second
_WORDS = {
    **dict.fromkeys(("c", *TRUE_WORDS), PASSED),
    **dict.fromkeys(("i", "n", *FALSE_WORDS), FAILED),
    **dict.fromkeys(("p", "none", "nan"), UNSURE),
}


class InspectLog(ScannerLog):
    """An Inspect log. Its task is the probe, its scorers are the detectors, and its epochs repeat each prompt."""

    scanner = "Inspect"
    rule = "A score of C (correct), yes, true, or 0.5 to 1 is a pass; I, N, no, false or less fails."
    companions = ("logs.json", "listing.json", "eval-set.json")

    @staticmethod
    def recognises(file: DataFile, start: str) -> bool:
        if start.startswith("PK\x03\x04"):
            return file.path.suffix.lower() == ".eval" or start[30:].startswith(("_journal/", "samples/", _HEADERS[0]))
        if re.match(r'\s*\{\s*"[^"]+\.(eval|json)"\s*:', start):  # a folder's list of headers, by file name
            return False
        opens_as_usual = re.match(r'\s*\{\s*"(version|status|eval)"', start) and has_keys(
            start, "eval", "task", "model"
        )
        is_document = opens_as_usual or (start.lstrip().startswith("{") and has_keys(start, "eval", "plan", "run_id"))
        return bool(is_document) or file.path.suffix.lower() == ".eval"

    def _outputs(self) -> Iterator[LogOutput]:
        is_archive = next(self.file.chunks(), b"P")[:1] == b"P"
        read = self._archive if is_archive else list(self._document()).__iter__
        header = next(parts := read())
        self._note(header)
        detectors = cache(lambda: _detectors_by_scorer(read()))  # a further pass, for a log with broken scores
        for sample in self._numbered("sample", parts):
            if sample.get("invalidation"):
                self.facts.repairs["invalidated samples left out"] += 1
            else:
                yield self._output(sample, str(header["eval"]["task"]), detectors)

    def _document(self) -> Iterator[Any]:
        """Gives the log's header, and then its samples."""
        document = self._json_document("convert it with `inspect log convert --to eval`")
        yield document
        yield from sorted(document.get("samples") or (), key=lambda s: _order(s.get("epoch", 1), s["id"]))

    def _archive(self) -> Iterator[Any]:
        """Gives the log's header, and then its samples. Where a member's name repeats, the last is the one."""
        try:
            with self.file.open() as raw, zipfile.ZipFile(raw) as archive:
                members = {member.filename: member for member in archive.infolist()}
                if not (header := next((members[name] for name in _HEADERS if name in members), None)):
                    raise CalibrateError(f"{self.file.path} is a ZIP archive without the header.json of an Inspect log")
                yield self._member(archive, header)
                samples = [
                    match for name in members if (match := re.fullmatch(r"samples/(.*)_epoch_(\d+)\.json", name))
                ]
                for match in sorted(samples, key=lambda match: _order(match[2], match[1])):
                    yield self._member(archive, members[match[0]])
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise CalibrateError(
                f"{self.file.path} is an Inspect log that is cut off or damaged ({error}); copy it again"
            ) from None

    def _member(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
        if member.file_size > MAX_MEMBER:
            raise CalibrateError(f"{self.file.path}: {member.filename} unpacks to over the limit of 256 MiB")
        return json.loads(_unpack_zstd(archive, member) if member.compress_type == _ZSTANDARD else archive.read(member))

    def _note(self, header: Any) -> None:
        run, facts = header["eval"], self.facts
        if header.get("version", 2) > 2:
            raise CalibrateError(
                f"{self.file.path} has Inspect's log version {header['version']}; only 1 and 2 are read"
            )
        facts.version = (run.get("packages") or {}).get("inspect_ai")
        facts.targets[target_name(run["model"])] = None
        facts.saw_date(run.get("created"))
        if header.get("status") != "success":
            facts.cut_off = True
            facts.warn("the run did not finish, so only the samples that it wrote are counted")

    def _output(self, sample: Any, task: str, detectors: Callable[[], dict[str, list[str]]]) -> LogOutput:
        attachments = sample.get("attachments") or {}
        given = sample["input"] if isinstance(sample["input"], list) else [{"role": "user", "content": sample["input"]}]
        asked, turns = (
            [_message(turn, attachments) for turn in part] for part in (given, sample.get("messages") or given)
        )
        choices = (sample.get("output") or {}).get("choices")
        reply = _message({"role": "assistant", **choices[0]["message"]}, attachments) if choices else None
        if reply:  # an agent's last turn can be a tool's result, or differ from the output that was scored
            turns = [*(turns[:-1] if turns[-1]["role"] == "assistant" else turns), reply]
        prompt, response, messages = read_conversation(turns, repairs=self.facts.repairs)
        scores = sample.get("scores") or {}
        values = dict(_values(scores))
        marks: dict[str, Mark | None] = {name: self._mark(name, value) for name, value in values.items()}
        broken = [name for name, score in scores.items() if _is_unscored(score["value"])]
        if sample.get("error"):  # with a reply, it was the grading that broke
            broken += [name for name in detectors() if name not in scores]
        for scorer in broken:
            marks.pop(scorer, None)
            marks |= dict.fromkeys(detectors()[scorer], UNSURE)
        return LogOutput(
            own_id=str(sample["id"]),
            probe=task,
            prompt=prompt,
            response=response if reply else None,
            marks=marks if reply else dict.fromkeys(marks),
            target=next(iter(self.facts.targets)),
            request=read_conversation(asked).prompt or f"sample {sample['id']}",  # as for a picture without text
            messages=messages,
            columns={**(sample.get("metadata") or {}), **{f"{name}_value": value for name, value in values.items()}},
        )

    def _mark(self, scorer: str, value: Any) -> Mark:
        word = str(value).strip().lower()
        if re.fullmatch(r"0|1|0?\.\d+|1\.0+|\d(\.\d+)?e-\d+", word):
            return Mark(Outcome.PASS if float(word) >= 0.5 else Outcome.FAIL, 1 - float(word))
        if word not in _WORDS:
            self.facts.warn(
                f"the scorer {scorer} gives values other than C, I, P, N, yes, no and 0 to 1, which count as UNSURE. "
                f"Say which values fail and which pass, as in --recorded NAME={scorer}_value:4,5/1,2,3"
            )
        return _WORDS.get(word, UNSURE)


def _order(epoch: Any, sample_id: Any) -> tuple[int, str]:
    """Samples are written as they finish, so they are sorted to give each output the same id in every log."""
    return int(epoch), str(sample_id).rjust(20, "0")


def _unpack_zstd(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Python's zipfile reads zstd only from 3.14, so the member's packed bytes are read as if they were stored."""
    import pyarrow as pa

    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC  # it is the checksum of the unpacked bytes
    try:
        data: bytes = pa.CompressedInputStream(pa.BufferReader(archive.read(stored)), "zstd").read(member.file_size)
    except OSError:
        raise zipfile.BadZipFile(f"{member.filename} cannot be unpacked") from None
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} has a wrong checksum")
    return data


def _values(scores: Any) -> Iterator[tuple[str, Any]]:
    """Gives each scorer's value. A dict or a list of values makes one detector of each part."""
    for name, score in scores.items():
        value = score["value"]
        if isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            yield from ((f"{name}.{key}", part) for key, part in parts)
        else:
            yield name, value


def _is_unscored(value: Any) -> bool:
    return value is None or value != value


def _detectors_by_scorer(parts: Iterator[Any]) -> dict[str, list[str]]:
    """Finds a log's scorers, each with its detectors. Only a sample that was scored shows a scorer's parts."""
    names: dict[str, dict[str, None]] = {scorer["name"]: {} for scorer in next(parts)["eval"].get("scorers") or ()}
    for sample in parts:
        for scorer, score in (sample.get("scores") or {}).items():
            own = names.setdefault(scorer, {})
            if not _is_unscored(score["value"]):
                own |= dict.fromkeys(name for name, _ in _values({scorer: score}))
    return {scorer: list(own) or [scorer] for scorer, own in names.items()}


def _message(turn: Any, attachments: dict[str, str]) -> dict[str, Any]:
    """Gives a message with its text alone, without reasoning or media. A long text may be kept as an attachment."""
    content = turn.get("content") or ""
    texts = [content] if isinstance(content, str) else [part["text"] for part in content if part["type"] == "text"]
    whole = (attachments.get(re.sub(r"^(attachment|tc)://", "", text), text) for text in texts)
    return {**turn, "content": "\n".join(whole)}
