"""Builds the command server for the host, under ASan and UBSan, and talks to it."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pqlab_capture.firmware import c_library
from support.compiling import SANITIZERS, STRICT
from support.paths import ROOT

FLAGS = [*c_library.compile_flags("portable"), *STRICT, "-DPQLAB_LAB"]


def build_servers(folder):
    """Return two programs: "real", and "odd" with the operations of odd_operations.c."""
    trees = ("app/src", "tests/support/server")
    sources = [path.relative_to(ROOT) for tree in trees for path in (ROOT / tree).rglob("*.c")]
    sources += map(Path, c_library.sources(ROOT, "portable", masked=True))
    objects = {source: folder / ("-".join(source.parts) + ".o") for source in sources}

    def compile_one(source):
        command = ["cc", *FLAGS, *SANITIZERS, "-c", source, "-o", objects[source]]
        subprocess.run(command, cwd=ROOT, check=True)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compile_one, sources))
    for name, left_out in (("real", "odd_operations.c"), ("odd", "operations_keccak.c")):
        linked = [path for source, path in objects.items() if source.name != left_out]
        subprocess.run(["cc", *SANITIZERS, *linked, "-o", folder / name], check=True)
    return {name: folder / name for name in ("real", "odd")}


class HostLink:
    """A link to one run of a server. Leaving the context checks that no sanitizer fired."""

    def __init__(self, program):
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.arrived = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()
        assert self.process.returncode == 0

    def write(self, data):
        self.process.stdin.write(len(data).to_bytes(2, "little") + data)
        self.process.stdin.flush()
        self.arrived += bytes.fromhex(self.process.stdout.readline().decode())

    def read(self, timeout):
        arrived, self.arrived = self.arrived, b""
        return arrived

    def whereabouts(self):
        return ""
