"""Parquet files. One can unpack to a million times its size, so what it holds is measured before it is read."""

from collections.abc import Iterator
from typing import IO, Any

from calibrate.errors import CalibrateError
from calibrate.sources.formats.grid import Place, Row, keyed, within_limit
from calibrate.sources.formats.text import MAX_CELL, MAX_RATIO, MAX_WHOLE, DataFile

_BATCH = 1024  # rows
_PER_ROW, _PER_VALUE = 256, 64  # the bytes that each takes in memory, however short it is


def read_parquet(file: DataFile) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    place, number = Place(file.path, "row"), 0
    allowed = max(MAX_WHOLE, MAX_RATIO * file.path.stat().st_size)
    with file.open() as raw:
        try:
            table = pyarrow.parquet.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False)
            keys = keyed(place, 1, table.schema_arrow.names)
            for batch in table.iter_batches(batch_size=_safe_batch(file, raw, table.metadata, allowed)):
                if (allowed := allowed - (size := batch.get_total_buffer_size())) < 0:
                    raise _too_large(file)
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    row = Row(place, number, dict(zip(keys, cells, strict=True)))
                    yield row if size <= MAX_CELL else within_limit(row)
        except MemoryError:
            raise _too_large(file) from None
        except (pyarrow.ArrowException, UnicodeError) as error:
            raise CalibrateError(f"{file.path} is not a whole Parquet file ({error}); copy it again") from None


def _too_large(file: DataFile) -> CalibrateError:
    return CalibrateError(
        f"{file.path} unpacks to more than fits in memory, or to over the limit of 1 GiB and {MAX_RATIO} times its "
        "size; if it really holds that much, save it as JSON Lines"
    )


def _safe_batch(file: DataFile, raw: IO[bytes], metadata: Any, allowed: int) -> int:
    """Returns how many rows may be read at once, or raises if the file holds more than `allowed` bytes."""
    import pyarrow.parquet

    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
    stated = sum(chunk.total_uncompressed_size + _PER_VALUE * chunk.num_values for chunk in chunks)
    if stated + _PER_ROW * metadata.num_rows > allowed:
        raise _too_large(file)
    # A text that is repeated is stored once, so the stated sizes count it once. Only a small file is worth a look.
    repeating = [chunk for chunk in chunks if chunk.has_dictionary_page and chunk.physical_type == "BYTE_ARRAY"]
    if allowed > MAX_WHOLE or sum(chunk.total_uncompressed_size * chunk.num_values for chunk in repeating) < allowed:
        return _BATCH
    paths, longest = sorted({chunk.path_in_schema for chunk in repeating}), 1
    for batch in pyarrow.parquet.ParquetFile(raw, metadata=metadata, read_dictionary=paths).iter_batches():
        for lengths in (lengths for column in batch.columns for lengths in _repeated_lengths(column)):
            allowed, longest = allowed - sum(lengths), max(longest, max(lengths, default=0))
        if allowed < 0:
            raise _too_large(file)
    return max(1, min(_BATCH, MAX_CELL // longest))


def _repeated_lengths(array: Any) -> Iterator[list[int]]:
    """Gives the lengths of the texts in a column that was read as a dictionary, at any depth of lists and objects."""
    import pyarrow

    if isinstance(array, pyarrow.DictionaryArray) and array.type.value_type in (pyarrow.string(), pyarrow.binary()):
        lengths = [len(text or "") for text in array.dictionary.to_pylist()]
        yield [lengths[at] for at in array.indices.to_pylist() if at is not None]
    elif isinstance(array, pyarrow.StructArray):
        for member in array.flatten():
            yield from _repeated_lengths(member)
    elif pyarrow.types.is_nested(array.type):
        yield from _repeated_lengths(array.values)
