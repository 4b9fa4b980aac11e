"""Where values sit in valid JSON, so that one can be replaced and no other byte moves."""

import json
import re
from collections.abc import Iterator

from dpfix.findings import Span

_FILLER = re.compile(r"[\s,:]*")


def items(text: str, start: int) -> Iterator[Span]:
    """The elements of the array at `start`; for an object, its keys and values in turn."""
    decoder = json.JSONDecoder()
    end = start + 1
    while (filler := _FILLER.match(text, end)) and text[filler.end()] not in "]}":
        end = decoder.raw_decode(text, filler.end())[1]
        yield Span(filler.end(), end)


def member(text: str, start: int, key: str) -> Span:
    """The value of `key` in the object at `start`."""
    spans = list(items(text, start))
    keys = (json.loads(text[span.start : span.end]) for span in spans[::2])
    return dict(zip(keys, spans[1::2], strict=True))[key]
