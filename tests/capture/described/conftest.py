from pathlib import Path

import pytest

from pqlab.cli import run
from pqlab_sim import compile_firmware

# Set-ups that leave state behind, and a secret in three shares.
MORE = """
void schedule(void) {
    seed[0] = key[0] ^ 0x36;
}

void encrypt(void) {
    sums[0] = table[seed[0]];
    sums[1] = key[1];
}

int refuse_blank(void) {
    return differs() ? 0 : -1;
}

uint32_t thirds[3][4];

void join_thirds(void) {
    for (int i = 0; i < 4; i++) {
        sums[i] = thirds[0][i] ^ thirds[1][i] ^ thirds[2][i];
    }
}

static char *heap_end = (char *)0x20010000;
uint32_t *context;

APART void *_sbrk(ptrdiff_t bytes) {
    heap_end += bytes;
    return heap_end - bytes;
}

void open_context(void) {
    context = _sbrk(4);
    *context = 3;
}

void use_context(void) {
    volatile uint32_t *scratch = _sbrk(4);
    for (*scratch = 0; *scratch < *context; ++*scratch) {
    }
}
"""


@pytest.fixture(scope="session")
def elf(tmp_path_factory):
    source = tmp_path_factory.mktemp("foreign") / "more.c"
    source.write_text(f'#include "{Path(__file__).with_name("foreign.c")}"\n{MORE}')
    return compile_firmware([source], source.with_name("foreign.elf"))


@pytest.fixture
def command(elf, tmp_path, capsys):
    """Runs a command on a description in another folder, checks its status, and gives its text."""

    def call(name, text, *options, status=0):
        (tmp_path / "foreign.elf").write_bytes(elf.read_bytes())
        path = tmp_path / "code.toml"
        path.write_bytes(
            text if isinstance(text, bytes) else f'elf = "foreign.elf"\n{text}'.encode()
        )
        actual = run([name, "--description", str(path), *map(str, options)])
        printed = capsys.readouterr()
        assert actual == status, printed.err
        return printed.out if "--json" in options else printed.out + printed.err

    return call
