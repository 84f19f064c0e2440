# shellcheck shell=bash
# What the scripts beside this file share. Sourcing it enters the top of the source tree.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
top=$PWD

# Installs those of these Debian packages that are missing.
need_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so install the equivalents of these packages yourself: $*"
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# shellcheck disable=SC2034 # for the scripts
build_packages=(autoconf automake gcc g++ libc6-dev libtool make pkgconf python3 libcmocka-dev
    libhwloc-dev libibverbs-dev librdmacm-dev ibverbs-providers libpmix-dev)
# shellcheck disable=SC2034
test_packages=(binutils cmake environment-modules gfortran fp-compiler iproute2
    libjemalloc2 liburing-dev)
# shellcheck disable=SC2034
rxe_packages=(qemu-system-x86 busybox-static cpio kmod xz-utils iproute2 openssh-server)
# shellcheck disable=SC2034
slurm_packages=(slurmctld slurmd slurm-client munge)

# The ABI and Hydra tests compare with this MPICH, and are skipped without it.
need_mpich() {
    export MPICH_PREFIX=${MPICH_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/tern/mpich-5.0.2}
    [[ ! -e $MPICH_PREFIX ]] && command -v micromamba >/dev/null || return 0
    echo "Installing MPICH 5.0.2 from conda-forge in $MPICH_PREFIX"
    micromamba create --quiet --yes --prefix "$MPICH_PREFIX" --channel conda-forge mpich=5.0.2 ||
        echo "That failed, so the tests that need it will be skipped."
}

# configure_tree NAME [OPTION]...: prepares build-NAME, which installs into build-NAME/prefix.
configure_tree() {
    local tree=$top/build-$1
    shift
    [[ -e configure ]] || autoreconf --install >/dev/null 2>&1 || autoreconf --install
    [[ -e $tree/Makefile ]] && return
    mkdir -p "$tree"
    (cd "$tree" && ../configure --prefix="$tree/prefix" "$@" >configure.log 2>&1) || {
        tail -n 20 "$tree/configure.log" >&2
        return 1
    }
}

# The build that the tests run and the linters read.
configure_test_tree() {
    configure_tree test --enable-werror CFLAGS=-O2
}

# make_tree NAME [TARGET]...: quiet, unless it fails.
make_tree() {
    local tree=$top/build-$1
    shift
    make -C "$tree" -j "$(nproc)" --no-print-directory "$@" >"$tree/make.log" 2>&1 || {
        grep -v '^  [A-Z]* ' "$tree/make.log" | tail -n 60 >&2
        return 1
    }
}
