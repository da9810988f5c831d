# Sourced by the other scripts. Installs what is missing; everything it prints goes to stderr.
#
# Sets `root` to the checkout and `venv` to the Python environment ($PQLAB_VENV, or .venv).

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
venv=${PQLAB_VENV:-$root/.venv}
python=${PYTHON:-python3}

fail() {
    echo "pqlab: $*" >&2
    exit 3
}

has_python() {
    "$python" -c 'import ensurepip, pathlib, sysconfig
assert (pathlib.Path(sysconfig.get_path("include")) / "Python.h").exists()' 2>/dev/null
}

has_fuzzer() {
    command -v clang >/dev/null && compgen -G "$(clang -print-runtime-dir)/libclang_rt.fuzzer*" >/dev/null
}

# need_tools TOOL...: each is a command, or "python" or "fuzzer".
need_tools() {
    local tool packages=() names=()
    for tool in "$@"; do
        case $tool in
        python) has_python || { packages+=(python3 python3-venv python3-dev); names+=("Python 3.11 or later with venv and its headers"); } ;;
        fuzzer) has_fuzzer || { packages+=(clang libclang-rt-dev); names+=("clang with libFuzzer"); } ;;
        *)
            command -v "$tool" >/dev/null && continue
            names+=("$tool")
            case $tool in
            c++) packages+=(g++) ;;
            arm-none-eabi-gcc) packages+=(gcc-arm-none-eabi) ;;
            aarch64-linux-gnu-gcc) packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross) ;;
            qemu-aarch64) packages+=(qemu-user) ;;
            ld.lld) packages+=(lld) ;;
            llvm-mca-14) packages+=(llvm-14) ;;
            *) packages+=("$tool") ;;
            esac
            ;;
        esac
    done
    ((${#packages[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        local list
        printf -v list '%s, ' "${names[@]}"
        fail "install ${list%, }, then run this again (Debian's packages: ${packages[*]})"
    fi
    local as_root=()
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${packages[*]}"
        as_root=(sudo)
    fi
    echo "pqlab: installing ${packages[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${packages[@]}" ca-certificates >&2 </dev/null ||
        fail "could not install the packages; as root, run: apt-get install ${packages[*]}"
}

# What the installed package was built from. An editable install also remembers where packages lie.
build_stamp() {
    echo "$root"
    (cd "$root" && find pqlab analysis capture sim -name __init__.py | LC_ALL=C sort)
    (cd "$root" && find pyproject.toml {sim,analysis}/{CMakeLists.txt,native} -type f -exec cksum {} + | LC_ALL=C sort)
}

# need_package [EXTRA...]: the checkout, installed in `venv` with these extras and those it had.
need_package() {
    local extra extras stale=
    extras=$(cat "$venv/pqlab-extras" 2>/dev/null || true)
    for extra in "$@"; do
        [[ ,$extras, == *,$extra,* ]] || { extras=${extras:+$extras,}$extra; stale=1; }
    done
    [[ -x $venv/bin/python && $(build_stamp) == "$(cat "$venv/pqlab-stamp" 2>/dev/null)" ]] || stale=1
    [[ $stale ]] || return 0

    need_tools python c++
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "$python is older than 3.11; install a newer one and name it in PYTHON"
    echo "pqlab: installing into $venv and building the simulator; this takes a few minutes" >&2
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$python" -m venv "$venv" >&2 ||
        fail "cannot create $venv; name a writable folder in PQLAB_VENV"
    rm -f "$venv/pqlab-stamp"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --editable "$root${extras:+[$extras]}" >&2 </dev/null ||
        fail "the installation failed; its output above gives the cause"
    echo "$extras" >"$venv/pqlab-extras"
    build_stamp >"$venv/pqlab-stamp"
}
