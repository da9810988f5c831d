"""The firmware build and its cache, mostly on a tree of two small files."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pqlab_capture.errors import TargetError
from pqlab_capture.firmware import build_firmware, cache_directory
from pqlab_capture.firmware.c_library import source_root


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setenv("PQLAB_CACHE", str(tmp_path / "a cache"))
    port = tmp_path / "a tree" / "app" / "baremetal"
    port.mkdir(parents=True)
    for name in ("stm32f405.ld", "core.S"):
        shutil.copy(source_root() / "app" / "baremetal" / name, port)
    (port / "main.h").write_text("void port_stack_pointer(void);\n")
    (port / "main.c").write_text(
        '#include "main.h"\nvoid reset_handler(void) { port_stack_pointer(); }\n'
    )
    return tmp_path / "a tree"


def test_the_same_sources_give_the_same_bytes_anywhere(tree, tmp_path, monkeypatch):
    first = build_firmware(tree)
    monkeypatch.setenv("PQLAB_CACHE", str(tmp_path / "another cache"))
    second = build_firmware(shutil.copytree(tree, tmp_path / "another tree"))
    assert first != second
    assert (first.name, first.read_bytes()) == (second.name, second.read_bytes())


def test_concurrent_callers_share_one_build(tree):
    def build(_):
        image = build_firmware(tree)
        return image, image.stat().st_ino, image.read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(build, range(4)))) == 1


def test_a_changed_header_is_a_new_build(tree):
    before = build_firmware(tree)
    (tree / "app/baremetal/main.h").write_text("#define port_stack_pointer()\n")
    after = build_firmware(tree)
    assert after.name != before.name
    assert after.read_bytes() != before.read_bytes()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("int x = ;", r"main\.c:1:9: error"),
        ("void gone(void); void reset_handler(void) { gone(); }", "undefined reference to `gone'"),
    ],
)
def test_a_broken_source_gives_one_line_and_no_image(tree, source, cause):
    (tree / "app/baremetal/main.c").write_text(source)
    with pytest.raises(TargetError, match=cause) as caught:
        build_firmware(tree)
    assert "\n" not in str(caught.value)
    assert not list(cache_directory().rglob("*.elf"))


def test_a_missing_compiler_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TargetError, match="apt install gcc-arm-none-eabi"):
        build_firmware()


def test_an_unusable_cache_says_what_to_set(tree, monkeypatch):
    monkeypatch.setenv("PQLAB_CACHE", str(tree / "app/baremetal/main.c"))
    with pytest.raises(TargetError, match="set PQLAB_CACHE"):
        build_firmware(tree)


def test_the_cache_follows_xdg(tmp_path, monkeypatch):
    monkeypatch.delenv("PQLAB_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_directory() == tmp_path / "pqlab"
