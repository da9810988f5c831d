"""A set of files is written whole or not at all."""

import errno
import itertools
import os
import signal
from pathlib import Path

import pytest

from pqlab.commands.outputs import Output, check_outputs, write_outputs
from pqlab_capture.errors import InputError, TargetError


def listing(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def pair(folder):
    return {Output(folder / "pk", False): b"new pk", Output(folder / "sk", True): b"new sk"}


def intercept(monkeypatch, before):
    """Call `before` ahead of each step that changes the disk."""

    def wrap(real):
        return lambda *arguments: (before(), real(*arguments))[1]

    for name in ("open", "fsync", "rename", "replace"):
        monkeypatch.setattr(os, name, wrap(getattr(os, name)))


@pytest.mark.parametrize("old", [{}, {"pk": b"old pk", "sk": b"old sk"}])
def test_a_failure_at_any_step_changes_nothing(tmp_path, monkeypatch, old):
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)
    for failing in itertools.count():
        steps = itertools.count()

        def step(steps=steps, failing=failing):
            if next(steps) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            intercept(patch, step)
            try:
                write_outputs(pair(tmp_path), force=True)
                break
            except TargetError as error:
                assert "No space left on device; no file was changed" in str(error)
        assert listing(tmp_path) == old
    assert failing >= 8
    assert listing(tmp_path) == {"pk": b"new pk", "sk": b"new sk"}


def test_at_no_moment_is_a_secret_readable_or_a_pair_mixed_or_lost(tmp_path, monkeypatch):
    for name in ("pk", "sk"):
        (tmp_path / name).write_bytes(f"old {name}".encode())
    moments = []

    def look():
        now = listing(tmp_path)
        moments.append(now)
        assert {b"old pk", b"old sk"} <= set(now.values())
        assert {now.get("pk", b"")[:3], now.get("sk", b"")[:3]} != {b"old", b"new"}
        for name, content in now.items():
            if name.startswith("sk") and content != b"old sk":
                assert (tmp_path / name).stat().st_mode & 0o777 == 0o600

    umask = os.umask(0)
    try:
        intercept(monkeypatch, look)
        write_outputs(pair(tmp_path), force=True)
    finally:
        os.umask(umask)
    assert any(b"new sk" in moment.values() for moment in moments)
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("pk", "sk")] == [0o666, 0o600]


def test_ctrl_c_waits_until_the_set_is_whole(tmp_path, monkeypatch):
    steps = itertools.count()
    intercept(monkeypatch, lambda: next(steps) == 6 and signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        write_outputs(pair(tmp_path), force=False)
    assert listing(tmp_path) == {"pk": b"new pk", "sk": b"new sk"}


@pytest.mark.parametrize("link", [False, True])
def test_a_name_taken_after_the_check_is_left_alone(tmp_path, link):
    check_outputs(list(pair(tmp_path)), [], force=False)
    (tmp_path / "other").write_bytes(b"theirs")
    (Path.symlink_to if link else Path.hardlink_to)(tmp_path / "sk", tmp_path / "other")
    with pytest.raises(TargetError, match="sk: File exists"):
        write_outputs(pair(tmp_path), force=False)
    assert listing(tmp_path) == {"other": b"theirs", "sk": b"theirs"}


def test_a_file_system_without_permissions_gets_no_secret(tmp_path, monkeypatch):
    real = os.open

    def like_fat(*arguments):
        descriptor = real(*arguments)
        os.fchmod(descriptor, 0o755)
        return descriptor

    monkeypatch.setattr(os, "open", like_fat)
    with pytest.raises(InputError, match="sk cannot keep a file private"):
        check_outputs(list(pair(tmp_path)), [], force=False)
    assert listing(tmp_path) == {}
