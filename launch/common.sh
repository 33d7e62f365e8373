# shellcheck shell=bash
# Sourced by the scripts of launch/ and tests/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${MANYWING_BUILD:-$root/build}
# shellcheck disable=SC2034  # for the scripts that source this
manywing=$build/manywing
# shellcheck disable=SC2034
python_env=${MANYWING_PYTHON_ENV:-$root/build-python}
# The conda-forge environment that has the compiler and the libraries, if they come from one.
conda_env=

# Whether a folder is an environment like that of environment.yml.
is_build_environment() { [[ -d $1/conda-meta && -x $1/bin/c++ && -x $1/bin/mpirun && -d $1/include/hwy ]]; }

enter_environment() {
  conda_env=$(realpath "$1")
  export CONDA_PREFIX=$conda_env PATH=$conda_env/bin:$PATH
}

has_conda() { command -v micromamba mamba conda >/dev/null; }

# get_libraries GROUP...: from an environment that is active, named or made before; else from apt; else from conda-forge.
get_libraries() {
  local folder=${MANYWING_ENV:-$root/build-env}
  if [[ -z ${MANYWING_ENV:-} ]] && is_build_environment "${CONDA_PREFIX:-}"; then
    enter_environment "$CONDA_PREFIX"
  elif is_build_environment "$folder"; then
    enter_environment "$folder"
  elif [[ -n ${MANYWING_NO_INSTALL:-} ]]; then
    return
  elif [[ -z ${MANYWING_ENV:-} ]] && { "$root/launch/setup" --check "$@" || ! has_conda; }; then
    "$root/launch/setup" "$@"
  else
    "$root/launch/conda-env" "$folder"
    enter_environment "$folder"
  fi
}

# Turns the steps that Ninja or Make prints into one line on a terminal, and into a line for each tenth elsewhere.
show_build() {
  local line percent shown=-1 start=$SECONDS
  while IFS= read -r line; do
    if [[ $line =~ ^\[([0-9]+)/([0-9]+)\]\ (Building|Linking|Creating) ]]; then
      percent=$((100 * BASH_REMATCH[1] / BASH_REMATCH[2]))
    elif [[ $line =~ ^\[\ *([0-9]+)%\] ]]; then
      percent=${BASH_REMATCH[1]}
    else
      [[ $line == *"Re-checking globbed"* || $line == "ninja: no work"* ]] || echo "$line"
      continue
    fi
    if [[ -t 1 ]]; then
      printf '\rBuilding: %d%% after %d s ' "$percent" $((SECONDS - start))
    elif ((shown < 0 || percent / 10 > shown / 10)); then
      echo "Building: $percent% after $((SECONDS - start)) s"
    fi
    shown=$percent
  done
  if [[ -t 1 ]] && ((shown >= 0)); then echo; fi
}

# build_target TARGET [CMAKE OPTION...]
build_target() {
  local options=() cache=$build/CMakeCache.txt
  # What CMake has found for another compiler would not fit that of the environment.
  if [[ -n $conda_env && -e $cache ]] && ! grep -qF "$conda_env/bin/" <(grep '^CMAKE_CXX_COMPILER:' "$cache"); then
    rm -r "$cache" "$build/CMakeFiles"
  fi
  if [[ ! -e $cache ]]; then
    echo "Configuring in $build" >&2
    if command -v ninja >/dev/null; then options+=(-G Ninja); fi
    [[ -z $conda_env ]] || options+=(-DCMAKE_C_COMPILER="$conda_env/bin/cc" -DCMAKE_CXX_COMPILER="$conda_env/bin/c++")
  fi
  cmake -S "$root" -B "$build" "${options[@]}" --log-level=WARNING "${@:2}" | sed '/^-- .*\(done\|written to\)/d' >&2
  # A job can take 1.5 GB, and a login node has many cores but little memory for each user.
  local jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(($(nproc) < 8 ? $(nproc) : 8))}
  # With these, ccache serves other checkouts and the users of a precompiled header too, and preprocesses nothing twice.
  CCACHE_BASEDIR=$root CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 \
    cmake --build "$build" --target "$1" --parallel "$jobs" | show_build >&2
}
