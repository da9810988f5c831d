"""A program links only the operations that it calls, for the families of the sets that it names."""

import re
import subprocess

import pytest

from pqlab_capture.checks.bench.flash import linked_bytes
from pqlab_capture.firmware import build_library, c_library
from pqlab_capture.firmware.c_library import DESCRIPTION, symbol
from pqlab_capture.firmware.cpus import PROCESSORS
from pqlab_sim import Image, Machine, compile_firmware
from pqlab_sim.toolchain import COMPILER
from support.library.cmake_builds import CONSUMER, output_of
from support.paths import ROOT

USER = CONSUMER.with_name("user.c")
SCRIPT = ROOT / "sim/pqlab_sim/support/calls.ld"
M4 = PROCESSORS["cortex-m4"]
# What each calls and names, a function that it must have, and what it must not.
PROGRAMS = [
    ("VERIFY", "ml_dsa_65", "pqlab_mldsa_verify", "sign|keygen|kem|saber|ntru|masked|dsa_44"),
    (
        "DECAPS",
        "ml_kem_768",
        "pqlab_mlkem_pke_decrypt",
        "keygen|encaps|saber|ntru|masked|dsa|kyber",
    ),
    ("DECAPS", "sntrup761", "pqlab_prime_multiply", "keygen|encaps|saber|mlkem|ntrulpr|pqlab_aes"),
    ("MASKED_DECAPS", "ml_kem_768", "pqlab_masked_mlkem_pke_decrypt", "keygen|encaps|saber|kyber"),
    ("MASKED_DECAPS", "saber", "pqlab_masked_saber_pke_decrypt", "keygen|encaps|mlkem|firesaber"),
]
each_program = pytest.mark.parametrize(("call", "name", "needed", "unwanted"), PROGRAMS)


def flags_of(call, name):
    return [f"-D{call}", f"-DSET=pqlab_{name}", f"-I{ROOT / 'include'}", "-Wl,--gc-sections"]


def check_symbols(program, needed, unwanted):
    names = re.findall(r" [^U] (\S+)", output_of("nm", "--defined-only", program))
    assert needed in names
    assert not [name for name in names if re.search(unwanted, name)]


@each_program
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_on_the_cortex_m4(tmp_path, level, call, name, needed, unwanted):
    flags = [level, "-Wl,-u,main", *flags_of(call, name)]
    program = compile_firmware([USER, build_library()], tmp_path / "user.elf", flags)
    check_symbols(program, needed, unwanted)
    assert Machine(Image(program), boot=False).call("main").value == 0


@each_program
def test_with_clang_and_lld(tmp_path, call, name, needed, unwanted):
    program = tmp_path / "user.elf"
    command = ["clang", f"--target={M4.clang_target}", *M4.flags, "-fshort-enums", "-meabi", "gnu"]
    command += ["-ffreestanding", "-nostdlib", "-fuse-ld=lld", "-Wl,-e,main", "-T", SCRIPT]
    command += [f"-I{ROOT}", *flags_of(call, name)]
    files = [USER, ROOT / "app/baremetal/memory.c", build_library(compiler="clang")]
    files.append(output_of(COMPILER, *M4.flags, "-print-libgcc-file-name").strip())
    subprocess.run([*command, *files, "-o", program], check=True)
    check_symbols(program, needed, unwanted)
    assert Machine(Image(program), boot=False).call("main").value == 0


@pytest.fixture(scope="module", params=[("gcc", "bfd"), ("clang", "lld")], ids="-".join)
def unoptimised_host(request, tmp_path_factory):
    """A compiler's command, and its Debug build. A lab build, as only that has masked code."""
    compiler, linker = request.param
    folder = tmp_path_factory.mktemp("host")
    options = [f"-DCMAKE_C_COMPILER={compiler}", "-DCMAKE_BUILD_TYPE=Debug", "-DPQLAB_LAB=ON"]
    output_of("cmake", "-S", ROOT, "-B", folder, *options)
    output_of("cmake", "--build", folder, "--parallel", "2")
    (folder / "stage.c").write_text("void pqlab_lab_stage(int stage) { (void)stage; }\n")
    return [compiler, f"-fuse-ld={linker}", USER, folder / "stage.c", folder / "libpqlab.a"]


@pytest.mark.slow(shipped=True)
@each_program
def test_on_the_host(tmp_path, unoptimised_host, call, name, needed, unwanted):
    program = tmp_path / "user"
    subprocess.run([*unoptimised_host, *flags_of(call, name), "-o", program], check=True)
    check_symbols(program, needed, unwanted)
    assert subprocess.call(program) == 0


def test_verification_alone_fits_in_32000_bytes():
    assert linked_bytes(build_library(), ["pqlab_sig_verify", "pqlab_ml_dsa_65"]) <= 32_000


@pytest.mark.parametrize("profile", ["speed", "size"])
def test_verifications_self_test_adds_under_1000_bytes(profile):
    library, symbols = build_library(profile), ["pqlab_sig_verify", "pqlab_ml_dsa_65"]
    tested = linked_bytes(library, [*symbols, "pqlab_sig_verify_self_test"])
    assert 0 < tested - linked_bytes(library, symbols) < 1000


def entries(listing, kinds):
    return set(re.findall(rf" [{kinds}] (pqlab_\w+_entry)$", listing, re.M))


@pytest.mark.parametrize("family", DESCRIPTION["families"], ids=lambda family: family["name"])
def test_a_set_alone_brings_every_entry_that_a_call_may_look_for(tmp_path, family):
    library = build_library()
    wanted = entries(output_of("nm", library), "vw")
    for each in family["sets"]:
        code = each if family.get("code_for_each_set") else family
        own = {name for name in wanted if name.startswith(f"pqlab_{code['name']}_")}
        part, name = tmp_path / "part.o", f"pqlab_{symbol(each['name']).lower()}"
        output_of(COMPILER, *M4.flags, "-nostdlib", "-r", f"-Wl,-u,{name}", library, "-o", part)
        assert entries(output_of("nm", part), "RV") & wanted == own != set()
        assert any("masked" in name for name in own) == family.get("masked", False)


@pytest.mark.parametrize(
    ("family", "file"),
    [("saber", "saber/kem.c"), ("ntruprime", "ntruprime/lprime.c"), ("mldsa", "mldsa/sets.c")],
)
def test_a_family_that_is_left_out_has_no_set_to_call_with(tmp_path, family, file):
    def sets(*flags):
        flags = [*flags, *c_library.compile_flags("portable", root=ROOT)]
        output_of("cc", *flags, "-c", ROOT / "schemes" / file, "-o", tmp_path / "sets.o")
        names = output_of("nm", "--defined-only", tmp_path / "sets.o").split()
        return [n for n in c_library.FAMILIES[family] if f"pqlab_{symbol(n).lower()}" in names]

    assert sets()
    assert not sets(f"-DPQLAB_WITHOUT_{symbol(family)}_FAMILY")
