"""Files that look like traces by their name, and are something else."""

from pqlab_analysis.errors import InputError

START_BYTES = 64

_REFUSED = {
    b"\x80": "a pickle, and pqlab never unpickles; save the array with numpy.save",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"version https://git-lfs": "a Git LFS pointer, not the data; fetch that with `git lfs pull`",
}


def refuse_impostor(name: object, start: bytes) -> None:
    """Raise `InputError` if a file that begins so holds no data that pqlab may read."""
    if not start:
        raise InputError(f"{name} is empty")
    for magic, what in _REFUSED.items():
        if start.startswith(magic):
            raise InputError(f"{name} is {what}")
