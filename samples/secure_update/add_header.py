"""Puts the header of src/update.c before an image. The result is what gets signed."""

import argparse
import struct
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", type=int)
    parser.add_argument("image", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    if not 0 <= arguments.version < 2**32:
        parser.error("the version must fit 32 bits")
    try:
        image = arguments.image.read_bytes()
        header = struct.pack("<4sII", b"PQUP", arguments.version, len(image))
        arguments.output.write_bytes(header + image)
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
