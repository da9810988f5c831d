"""The masked permutation and sponge against hashlib, on the host and on the simulated M4."""

import hashlib
import random
import re
import subprocess

import pytest

from support.masked.keccak_bench import (
    BUFFER_BYTES,
    LAB_FLAGS,
    M4,
    PERMUTE_BYTES,
    PERMUTE_SHARES,
    ROOT,
    SHA3_512,
    SPONGE,
    Host,
    Job,
    sources,
)

OK, ERROR_ARGUMENT, ERROR_RANDOM = range(3)
UNTOUCHED = 0xA5
STAGES = re.findall(r'X\(\w+, "(.+)"\)', (ROOT / "include/pqlab/lab.h").read_text())
FUNCTIONS = {
    "sha3_256": (136, 0x06),
    "sha3_512": (72, 0x06),
    "shake_128": (168, 0x1F),
    "shake_256": (136, 0x1F),
}
ENTRY_POINTS = [(PERMUTE_BYTES, 200), (SHA3_512, 64)]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return Host(tmp_path_factory.mktemp("host"))


@pytest.fixture(scope="module")
def m4(tmp_path_factory):
    return M4(tmp_path_factory.mktemp("m4"))


@pytest.fixture(params=["host", "m4"])
def target(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def rng():
    return random.Random(1600)


def xor(a, b):
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def make_job(rng, operation, secret, public=b"", masked=True, **fields):
    job = Job(operation=operation, length=len(secret), public_length=len(public), **fields)
    draw = rng.randbytes if masked else bytes
    job.random[:] = rng.randbytes(200)
    mask = draw(len(secret))
    for buffer, data in zip(
        (*job.inputs, job.public_input), (xor(secret, mask), mask, public), strict=True
    ):
        buffer[job.skew : job.skew + len(data)] = data
    for buffer in job.outputs:
        buffer[:] = [UNTOUCHED] * BUFFER_BYTES
    return job


def output_shares(job, length):
    """Also checks that no other byte of the output buffers changed."""
    end = job.skew + length
    for buffer in job.outputs:
        assert set(buffer[: job.skew] + buffer[end:]) == {UNTOUCHED}
    return [
        bytes(buffer[job.skew : end]) for buffer in (job.inputs if job.in_place else job.outputs)
    ]


def output(job, length):
    assert job.status == OK
    return xor(*output_shares(job, length))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_sponge_equals_hashlib(target, rng, name):
    rate, suffix = FUNCTIONS[name]
    edges = [0, 1, 7, 8, 9, rate - 1, rate, rate + 1, 2 * rate - 1, 2 * rate, 2 * rate + 13]
    jobs, expected = [], []
    for length in edges:
        for chunk in 1, 13, rate, BUFFER_BYTES:
            message = rng.randbytes(length)
            cut = rng.choice([0, length, length, rng.randint(0, length)])
            reference = hashlib.new(name, message)
            digest = reference.digest(rng.choice(edges)) if "shake" in name else reference.digest()
            fields = {"rate": rate, "suffix": suffix, "chunk": chunk, "skew": rng.randrange(8)}
            job = make_job(rng, SPONGE, message[:cut], message[cut:], **fields)
            job.out_length = len(digest)
            jobs.append(job)
            expected.append(digest)
    results = target.run(jobs)
    assert [output(job, job.out_length) for job in results] == expected
    assert {job.random_drawn for job in results} == {200}


@pytest.mark.parametrize("masked", [True, False])
def test_sha3_512_equals_hashlib_at_every_length(target, rng, masked):
    messages = [rng.randbytes(length) for length in range(146)]
    jobs = [
        make_job(rng, SHA3_512, message, masked=masked, skew=i % 4, in_place=i % 3 == 0)
        for i, message in enumerate(messages)
    ]
    digests = [hashlib.sha3_512(message).digest() for message in messages]
    assert [output(job, 64) for job in target.run(jobs)] == digests


@pytest.mark.parametrize("in_place", [False, True])
def test_permutation_of_bytes_gives_the_blocks_of_shake(target, rng, in_place):
    # The second block depends on the whole of the first permutation's output.
    message = rng.randbytes(167)
    state, stream = message + b"\x9f" + bytes(32), b""
    for skew in range(3):
        (job,) = target.run([make_job(rng, PERMUTE_BYTES, state, skew=skew, in_place=in_place)])
        state = output(job, 200)
        stream += state[:168]
    assert stream == hashlib.shake_128(message).digest(3 * 168)


def test_twins_give_the_same_shares(host, m4, rng):
    states = [bytes(200), b"\xff" * 200, *(rng.randbytes(200) for _ in range(8))]
    jobs = [make_job(rng, PERMUTE_SHARES, s, masked=m) for s in states for m in (False, True)]
    shares = [[output_shares(job, 200) for job in twin.run(jobs)] for twin in (host, m4)]
    assert shares[0] == shares[1]
    assert len({share for share, _ in shares[0]}) == len(jobs)


@pytest.mark.parametrize(("operation", "size"), ENTRY_POINTS)
def test_every_random_byte_changes_the_sharing_alone(host, rng, operation, size):
    jobs = [make_job(rng, operation, bytes(200), masked=False) for _ in range(201)]
    for index in range(200):
        jobs[index].random[:] = jobs[200].random
        jobs[index].random[index] ^= 1
    results = host.run(jobs)
    assert len({output(job, size) for job in results}) == 1
    assert len({output_shares(job, size)[1] for job in results}) == len(jobs)


@pytest.mark.parametrize(("operation", "size"), ENTRY_POINTS)
def test_a_failing_source_gives_an_error_and_zeros(target, rng, operation, size):
    (job,) = target.run([make_job(rng, operation, rng.randbytes(200), random_fails=1, skew=1)])
    assert job.status == ERROR_RANDOM
    assert output_shares(job, size) == [bytes(size)] * 2


@pytest.mark.parametrize("operation", [PERMUTE_BYTES, SHA3_512])
def test_a_null_pointer_is_refused(target, rng, operation):
    jobs = [make_job(rng, operation, bytes(200), null_index=index) for index in range(1, 7)]
    for job in target.run(jobs):
        assert (job.status, job.random_drawn) == (ERROR_ARGUMENT, 0)
        assert output_shares(job, 0) == [b"", b""]


def test_an_empty_message_may_be_null(target, rng):
    for job in target.run([make_job(rng, SHA3_512, b"", null_index=index) for index in (3, 4)]):
        assert output(job, 64) == hashlib.sha3_512().digest()


@pytest.mark.parametrize(
    ("operation", "length", "middle"),
    [(PERMUTE_BYTES, 200, []), (SHA3_512, 71, []), (SHA3_512, 72, ["permute", "absorb"])],
)
def test_stages(host, rng, operation, length, middle):
    (job,) = host.run([make_job(rng, operation, bytes(length))])
    stages = [STAGES[stage] for stage in job.stages[: job.stage_count]]
    assert stages == ["share-state", "absorb", *middle, "permute", "squeeze", "wipe"]


@pytest.mark.parametrize("source", sources(".c"), ids=lambda path: path.name)
def test_masked_code_needs_the_m4_back_end_outside_the_lab(source):
    flags = [flag for flag in LAB_FLAGS if flag != "-DPQLAB_LAB"]

    def check(*extra):
        command = ["cc", "-fsyntax-only", *flags, *extra, source]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert check("-DPQLAB_BACKEND_CORTEX_M4").returncode == 0
    result = check()
    assert (result.returncode != 0) == ("gadgets" in source.parts)
    assert ("masking needs PQLAB_BACKEND_CORTEX_M4" in result.stderr) == (result.returncode != 0)
