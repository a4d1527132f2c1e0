#!/usr/bin/env bash
# Sets up, builds, runs and checks Rheon. `./x help` lists the commands.
set -euo pipefail

usage() {
    cat <<'END'
usage: ./x COMMAND [ARGUMENT...]

  run CASE [...]        build, then run a case with `rheon run`
  build                 build target/release/rheon with every feature
  test [--plain] [...]  run the tests, with no features if --plain; the rest goes to `cargo test`
  lint                  check the Rust, Python, shell and workflow files
  validate [...]        build, then compare with reference solutions
  bench [...]           build, then measure beside other solvers
  dist [...]            build, then pack a bundle for a GPU node
  exec COMMAND [...]    run a command in the environment, such as `mpirun -n 4 rheon run CASE`
  setup                 create the environment in .env/; every command does so when needed

With RHEON_SITE=1, the cluster's own C compiler (CC or cc), MPI (MPICC or mpicc), ADIOS2 (ADIOS2_DIR) and HDF5
(HDF5_DIR) are used. Load their modules first. The environment is then .env-site/, and the binary target/site/release/rheon.
END
}

readonly MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/download/2.3.2-0
readonly ALL_FEATURES=rheon/full,heat/cuda,heat/mpi
readonly RUSTUP_RELEASE=https://static.rust-lang.org/rustup/dist

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
target=$(realpath -ms "${CARGO_TARGET_DIR:-$root/target}")
environments=$root
if [[ $root == *[[:space:]]* ]]; then
    # Conda's compiler and scripts break in a path with spaces, so such a checkout keeps its environment elsewhere.
    environments=${XDG_CACHE_HOME:-$HOME/.cache}/rheon/$(sha256sum <<<"$root" | cut -c 1-16)
fi
prefix=$environments/.env
# What must outlast a rebuild of the environment: the lock, and micromamba and rustup if they were fetched.
setup_folder=$environments/.env-setup

say() { printf 'x: %s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

on_site() { [[ ${RHEON_SITE:-0} != 0 ]]; }

make_ignored_folder() {
    mkdir -p "$1"
    echo '*' >"$1/.gitignore"
}

# Creating the environment

packages() {
    if on_site; then grep -v '# site$'; else cat; fi <"$root/ci/environment.yml" |
        sed -n '/^dependencies:/,$ s/^ *- *\([^ #]*\).*/\1/p'
}

# A conda environment cannot move, so its place is part of what it is.
wanted_stamp() {
    echo "$prefix"
    packages
    cat "$root/rust-toolchain.toml"
}

is_current() { [[ -f $prefix/stamp && $(<"$prefix/stamp") == "$(wanted_stamp)" ]]; }

# fetch NAME URL leaves a program in the set-up folder.
fetch() {
    local program=$setup_folder/$1
    say "fetching $2"
    curl --fail --location --silent --show-error --retry 3 --output "$program.part" "$2" ||
        fail "cannot fetch $1; put ${1%-init} on PATH and try again"
    chmod +x "$program.part"
    mv "$program.part" "$program"
    "$program" --version >/dev/null || {
        rm "$program"
        fail "what came from $2 does not run; is a proxy in the way?"
    }
}

fetch_micromamba() {
    case $(uname -sm) in
        'Linux x86_64') fetch micromamba "$MICROMAMBA_RELEASE/micromamba-linux-64" ;;
        'Linux aarch64') fetch micromamba "$MICROMAMBA_RELEASE/micromamba-linux-aarch64" ;;
        *) fail "there is no environment for $(uname -sm); \`cargo install --path host/cli\` builds for the CPU" ;;
    esac
}

# A machine without rustup gets one that stays in the set-up folder.
find_rustup() {
    type -P rustup >/dev/null ||
        export RUSTUP_HOME=$setup_folder/rustup CARGO_HOME=$setup_folder/cargo PATH=$setup_folder/cargo/bin:$PATH
}

install_rust() {
    if ! type -P rustup >/dev/null; then
        fetch rustup-init "$RUSTUP_RELEASE/$HOSTTYPE-unknown-linux-gnu/rustup-init"
        "$setup_folder/rustup-init" -y --quiet --no-modify-path --default-toolchain none
    fi
    (cd "$root" && rustup toolchain install --no-self-update) || fail "rustup could not install rust-toolchain.toml"
}

# All three installers spell this alike.
install_packages() {
    local installer specs
    if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
        installer=$setup_folder/micromamba
        [[ -x $installer ]] || fetch_micromamba
        export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$setup_folder/mamba}
    fi
    mapfile -t specs < <(packages)
    "$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge "${specs[@]}" ||
        fail "$installer could not install the packages of ci/environment.yml"
}

set_up() (
    exec >&2 </dev/null
    [[ $prefix != *[[:space:]]* ]] || fail "conda cannot work in $prefix; set XDG_CACHE_HOME to a path without spaces"
    make_ignored_folder "$setup_folder"
    # Two commands may start at once. Some cluster file systems have no locks, and must do without.
    exec 9>"$setup_folder/lock"
    flock 9 2>/dev/null || true
    if is_current; then return; fi

    say "creating $prefix, which takes a few minutes and 3 GB"
    rm -rf "$prefix"
    install_packages
    install_rust
    make_ignored_folder "$prefix"
    # `cust` insists on a libcuda to link. An empty one will do, because Rheon loads the driver at run time.
    mkdir -p "$prefix/cuda-link/lib64"
    echo '!<arch>' >"$prefix/cuda-link/lib64/libcuda.a"
    wanted_stamp >"$prefix/stamp"
)

# Entering it

cargo_host_setting() { export "CARGO_TARGET_${HOSTTYPE^^}_UNKNOWN_LINUX_GNU_$1=$2"; }

use_own_libraries() {
    # Loaded modules must not steer the build towards a second MPI.
    unset MPI_PKG_CONFIG CRAY_MPICH_DIR
    export MPICC=$prefix/bin/mpicc ADIOS2_DIR=$prefix HDF5_DIR=$prefix
    # Conda's compiler, unlike the system's, records where the environment's libraries are.
    export CC=$prefix/bin/$HOSTTYPE-conda-linux-gnu-cc
}

use_site_libraries() {
    prefix=$environments/.env-site
    target=${target%/site}/site
    MPICC=$(type -P "${MPICC:-mpicc}") || fail "RHEON_SITE needs MPI: load its module, or set MPICC to its mpicc"
    CC=$(type -P "${CC:-cc}") || fail "RHEON_SITE needs a C compiler: load its module, or set CC"
    ADIOS2_DIR=${ADIOS2_DIR:-${ADIOS2_ROOT:-}}
    [[ -n $ADIOS2_DIR ]] || fail "RHEON_SITE needs ADIOS2: load its module, or set ADIOS2_DIR to its prefix"
    # CMake users point ADIOS2_DIR at lib/cmake/adios2.
    ADIOS2_DIR=${ADIOS2_DIR%/lib*/cmake/*}
    HDF5_DIR=${HDF5_DIR:-${HDF5_ROOT:-}}
    [[ -n $HDF5_DIR ]] || fail "RHEON_SITE needs HDF5: load its module, or set HDF5_DIR to its prefix"
    export MPICC CC ADIOS2_DIR HDF5_DIR

    local library folders=() word flags
    for library in "$ADIOS2_DIR"/{lib64,lib,lib/*-linux-gnu}/libadios2_c_mpi.so; do
        if [[ -e $library ]]; then folders+=("${library%/*}"); fi
    done
    ((${#folders[@]})) || fail "ADIOS2_DIR=$ADIOS2_DIR has no libadios2_c_mpi.so; load an ADIOS2 built with MPI"
    for library in "$HDF5_DIR"/{lib64,lib}/libhdf5.so; do
        if [[ -e $library ]]; then folders+=("${library%/*}"); fi
    done
    for word in $("$MPICC" -show 2>/dev/null); do
        if [[ $word == -L/* ]]; then folders+=("${word#-L}"); fi
    done
    # With these folders recorded in the binary, a batch job finds the very libraries that it was built with.
    printf -v flags -- '-Clink-arg=-Wl,-rpath,%s ' "${folders[@]}"
    if [[ -n ${RUSTFLAGS:-} ]]; then RUSTFLAGS+=" $flags"; else cargo_host_setting RUSTFLAGS "$flags"; fi
}

enter_environment() {
    if on_site; then use_site_libraries; else use_own_libraries; fi
    find_rustup
    is_current || set_up
    cargo_host_setting LINKER "$CC"
    export PATH=$target/release:$prefix/bin:$PATH CONDA_PREFIX=$prefix CARGO_TARGET_DIR=$target
    export LIBCLANG_PATH=$prefix/lib CUDA_LIBRARY_PATH=$prefix/cuda-link
}

# Commands. `run` and `exec` stay in the caller's folder, where the user's paths start.

command_setup() { say "$prefix is ready"; }

command_build() { (cd "$root" && cargo build --release -p rheon --features full); }

command_run() {
    command_build
    exec "$target/release/rheon" run "$@"
}

command_exec() { exec "$@"; }

command_test() {
    cd "$root"
    python -m pip install --quiet --no-deps --root-user-action ignore --requirement ci/requirements.txt >&2 ||
        say "the tests that need ci/requirements.txt will be skipped"
    if [[ ${1:-} == --plain ]]; then
        # A folder of its own keeps the binary without features from replacing the full one.
        CARGO_TARGET_DIR=$target/plain PATH=$target/plain/release:$PATH exec cargo test --release --workspace "${@:2}"
    fi
    exec cargo test --release --workspace --features "$ALL_FEATURES" "$@"
}

# Runs a command on the files named on standard input, if there are any.
on_files() { xargs --null --no-run-if-empty "$@"; }

shell_scripts() {
    git grep -Ilz '' | on_files awk 'FNR == 1 && /^#!.*[\/ ](ba)?sh( |$)/ { printf "%s%c", FILENAME, 0 } { nextfile }'
}

command_lint() {
    cd "$root"
    cargo fmt --all --check
    git ls-files -z '*.py' | on_files ruff check
    git ls-files -z '*.py' | on_files ruff format --check
    # The peers and ADIOS2's reader come without types.
    git ls-files -z '*.py' ':(exclude,glob)**/tests/**' | on_files mypy --strict --ignore-missing-imports
    shell_scripts | on_files shellcheck
    git ls-files -z '.github/workflows/*.y*ml' | on_files actionlint
    cargo clippy --workspace --all-targets --features "$ALL_FEATURES" -- -D warnings
    cargo clippy --workspace --all-targets -- -D warnings
}

command_validate() {
    command_build
    cd "$root"
    exec python validation/validate.py "$@"
}

command_bench() {
    command_build
    cd "$root"
    local venv=$prefix/bench
    if ! cmp --silent bench/requirements.txt "$venv/requirements.txt"; then
        say "installing bench/requirements.txt in $venv"
        python -m venv --clear "$venv"
        "$venv/bin/python" -m pip install --quiet --requirement bench/requirements.txt >&2
        cp bench/requirements.txt "$venv"
    fi
    exec "$venv/bin/python" bench/compare.py "$@"
}

command_dist() {
    command_build
    cd "$root"
    exec ci/dist "$@"
}

bad_usage() {
    say "$@"
    usage >&2
    exit 2
}

main() {
    local name=${1:-help}
    case $name in
        help | -h | --help) usage && exit ;;
        run) (($# > 1)) || bad_usage "run needs a case file" ;;
        exec) (($# > 1)) || bad_usage "exec needs a command" ;;
        setup | build | lint) (($# == 1)) || bad_usage "$name takes no arguments" ;;
        test | validate | bench | dist) ;;
        *) bad_usage "unknown command '$name'" ;;
    esac
    enter_environment
    "command_$name" "${@:2}"
}

main "$@"
