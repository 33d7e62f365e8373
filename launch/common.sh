# shellcheck shell=bash
# Sourced by the scripts of launch/ and tests/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${MANYWING_BUILD:-$root/build}
# shellcheck disable=SC2034  # for the scripts that source this
manywing=$build/manywing
# shellcheck disable=SC2034
python_env=${MANYWING_PYTHON_ENV:-$root/build-python}

# build_target TARGET [CMAKE OPTION...]
build_target() {
  local generator=()
  if [[ ! -e $build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
    generator=(-G Ninja)
  fi
  cmake -S "$root" -B "$build" "${generator[@]}" --log-level=WARNING "${@:2}" >&2
  cmake --build "$build" --target "$1" --parallel "$(nproc)" >&2
}

# on_ranks COUNT COMMAND...: mpirun on this machine, also as root and with more ranks than cores.
on_ranks() {
  local options=(--quiet --oversubscribe)
  ((EUID != 0)) || options+=(--allow-run-as-root)
  mpirun "${options[@]}" -np "$@"
}
