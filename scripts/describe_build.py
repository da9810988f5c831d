"""Print the library's C files, or Clang's flags for them, one a line, as pqlab.json has them."""

import argparse

from pqlab_capture.firmware import c_library
from pqlab_capture.firmware.cpus import PROCESSORS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["sources", "flags"])
    parser.add_argument("cpu", choices=[*PROCESSORS, "host"])
    parser.add_argument("profile", choices=c_library.PROFILE_FLAGS, nargs="?", default="speed")
    arguments = parser.parse_args()
    cpu = PROCESSORS.get(arguments.cpu)
    backend = cpu.backends[0] if cpu else "portable"
    if arguments.what == "sources":
        masked = cpu is None or cpu.is_masked(backend)
        names = c_library.sources(c_library.source_root(), backend, masked=masked)
        lines = [name for name in names if name.endswith(".c")]
    else:
        lines = c_library.compile_flags(backend, arguments.profile)
        if cpu:
            lines += [f"--target={cpu.clang_target}", *cpu.flags]
        lines.append("-D_DEFAULT_SOURCE" if cpu is None or cpu.is_program else "-ffreestanding")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
