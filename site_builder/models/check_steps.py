"""The commands with which a reader checks a release. The tests run them as they are printed."""

import re
import shlex
from dataclasses import dataclass

from calibrate.record.schema import Dataset, Record
from calibrate.record.signature import verify_command

INSTALL = "python3 -m venv .venv\n. .venv/bin/activate\npip install ./judge-calibration"


@dataclass(frozen=True)
class Steps:
    """`downloads` gives each file a title. `own_copies` gives the name under which to save each data set's copy."""

    downloads: dict[str, str]
    fetch: str | None
    check_signature: str | None
    verify: str
    verify_with_data: str
    own_copies: dict[str, str]
    install: str = INSTALL
    check_sums: str = "sha256sum -c SHA256SUMS"


def steps_to_check(record: Record, site_url: str | None, *, is_signed: bool) -> Steps:
    name = record.title
    downloads = {
        f"{name}.json": "Record",
        f"{name}.ledger.jsonl": "Ledger",
        f"{name}.csv": "Figures",
        "record.schema.json": "The record's fields",
        "SHA256SUMS": "Hashes",
        **({f"{name}.json.sig": "Signature"} if is_signed else {}),
    }
    address = f"{(site_url or '').rstrip('/')}/methodology/{name}"
    fetch = "\n".join(f"curl -fLO {shlex.quote(f'{address}/{file}')}" for file in downloads)
    copies = {dataset.name: copy for dataset in record.datasets if (copy := _own_copy(dataset))}
    sources = [_source(dataset.name, copies.get(dataset.name)) for dataset in record.datasets]
    options = "".join(f" \\\n  --data {shlex.quote(source)}" for source in sources)
    return Steps(
        downloads=downloads,
        fetch=fetch if site_url else None,
        check_signature=verify_command(f"{name}.json") if is_signed else None,
        verify=f"calibrate verify {name}.json",
        verify_with_data=f"calibrate verify {name}.json --rerun{options}",
        own_copies={dataset.about.title: copies[dataset.name] for dataset in record.datasets if dataset.name in copies},
    )


def _source(name: str, copy: str | None) -> str:
    """Writes a value for --data. A name that cannot stand before "=" came from its file, which then gives it again."""
    return f"{name}={copy}" if copy and re.fullmatch(r"[\w.-]+", name) else copy or name


def _own_copy(dataset: Dataset) -> str | None:
    """Names the file or folder that the reader must supply. The tool itself fetches an owner's copy."""
    if dataset.origin.kind in ("owner", "sample"):
        return None
    files = dataset.origin.files
    return files[0].name.rpartition("/")[2] if len(files) == 1 else f"{dataset.name}/"
