"""The arrays of `timing`'s flags. Only whether a byte is secret counts, so they may overlap."""

import re
from collections.abc import Mapping, Sequence

from pqlab_capture.described.description import INPUTS, under
from pqlab_capture.described.memory import Memory
from pqlab_sim import Image, Machine


def _free(whole: range, taken: Sequence[range]) -> list[range]:
    pieces = [whole]
    for other in taken:
        below = [range(each.start, min(each.stop, other.start)) for each in pieces]
        above = [range(max(each.start, other.stop), each.stop) for each in pieces]
        pieces = [each for each in below + above if each]
    return pieces


def apart(image: Image, arrays: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Give each byte to the first of `INPUTS` that names it.

    What is not two whole shares of one size is a plain secret, which is checked alike.
    """
    memory, taken = Memory(Machine(image, boot=False), {}), list[range]()
    found: dict[str, list[str]] = {kind: [] for kind in INPUTS}
    for kind in INPUTS:
        for text in arrays[kind]:
            with under(f"{kind}.{text.partition(':')[0]}"):
                start, size = memory.region(text)
            whole, symbol = range(start, start + size), re.split("[+:]", text)[0]
            pieces, base = _free(whole, taken), memory.find(symbol)[0]
            taken.append(whole)
            is_whole = pieces == [whole]
            texts = [f"{symbol}+{each.start - base}:{len(each)}" for each in pieces]
            is_plain = kind == "shared" and (size % 2 or not is_whole)
            found["secret" if is_plain else kind] += [text] if is_whole else texts
    return found
