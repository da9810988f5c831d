"""Keeps each stored trace's inputs beside it, as named fields.

The seed decides the inputs. So they are written a chunk ahead of the traces, which keeps the work
out of a bench's rhythm, and those that a store lacks or has lost are made again.
"""

from contextlib import suppress

import numpy as np
from zarr.codecs import ZstdCodec

from pqlab_analysis.traces.campaign import layout
from pqlab_analysis.traces.campaign.checksums import PIECE, Damage, Rows
from pqlab_capture import draws
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.store import CHUNK, Store
from pqlab_capture.draws import Bytes

_CHUNK_BYTES = 8 << 20  # of all fields together
_MOST_CHUNK_ROWS = 1 << 14


def draw_fields(feed: Feed, seed: int, traces: range, windows: int = 1) -> dict[str, Bytes]:
    """The fields of these traces. Each window has masks of its own, which lie end to end."""
    fields: dict[str, Bytes] = {}
    for group, members, ranks in draws.by_group(seed, traces):
        values = feed.inputs.draw(seed, group, ranks)
        repeated = {name: np.repeat(rows, windows, axis=0) for name, rows in values.items()}
        executions = range(ranks.start * windows, ranks.stop * windows)
        sent = feed.share(repeated, seed, group, executions)
        for name, rows in (feed.fields(repeated, sent) | values).items():
            whole = rows.reshape(len(ranks), -1)
            if name not in fields:
                fields[name] = np.empty((len(traces), whole.shape[1]), np.uint8)
            fields[name][members] = whole
    return fields


def field_sizes(feed: Feed, windows: int = 1) -> dict[str, int]:
    """The bytes that each field has for one trace."""
    return {name: rows.size for name, rows in draw_fields(feed, 0, range(1), windows).items()}


class FieldWriter:
    """Gives a store of version 2 or later the fields of its kept traces, and room for `traces`."""

    def __init__(self, store: Store, feed: Feed, seed: int, traces: int, windows: int = 1) -> None:
        self._store, self._feed, self._seed = store, feed, seed
        self._traces, self._windows = traces, windows
        sizes = field_sizes(feed, windows)
        sound = self._sound_fields()
        self._fields = sound or self._create(sizes)
        self._written = store.kept_traces if sound else 0
        self._first = next(iter(self._fields.values()))
        assert self._first.checksums is not None
        for array in (self._first.checksums, *(rows.array for rows in self._fields.values())):
            array.resize((traces, array.shape[1]))
        if not sound:
            self.cover(store.kept_traces)
            store.update({"fields": list(sizes), "format_version": layout.FORMAT_VERSION})

    def cover(self, traces: int) -> None:
        """Have the fields of the first `traces` traces on the disk. Do so before they are kept."""
        step = self._first.array.chunks[0]
        while (first := self._written) < traces:
            rows = range(first, min(first - first % step + step, self._traces))
            drawn = draw_fields(self._feed, self._seed, rows, self._windows)
            for name, field in self._fields.items():
                field.array[first : rows.stop] = drawn[name]
            checksums = [field.compute(first, drawn[name]) for name, field in self._fields.items()]
            self._first.store_checksums(first, np.hstack(checksums))
            self._written = rows.stop

    def _sound_fields(self) -> dict[str, Rows]:
        """The stored fields; none if any is damaged."""
        store = self._store
        if store.kept_traces and store.has_fields:
            with suppress(Damage):
                fields = store.open_fields(store.attribute("fields"))
                for field in fields.values():
                    for span in field.chunk_spans(store.kept_traces):
                        field.read(span)
                return fields
        return {}

    def _create(self, sizes: dict[str, int]) -> dict[str, Rows]:
        """Zstandard finds the rows that repeat, so a fixed value takes room once in a chunk."""
        rows = min(_CHUNK_BYTES // sum(sizes.values()), _MOST_CHUNK_ROWS)
        for name, size in zip(layout.field_arrays(list(sizes)), sizes.values(), strict=True):
            chunks = (rows, min(size, CHUNK))
            self._store.create_array(name, (0, size), chunks, "uint8", 0, ZstdCodec(level=1))
        pieces = sum(-(-size // PIECE) for size in sizes.values())
        self._store.create_array(layout.FIELD_CHECKSUMS, (0, pieces), (rows, pieces), "uint32", 0)
        return self._store.open_fields(list(sizes))
