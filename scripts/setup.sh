# What the scripts of this folder and .ci/run share. Source it from the top of the repository.
# shellcheck shell=bash disable=SC2034

# For Debian 12 or later and Ubuntu 24.04 or later.
BUILD_PACKAGES=(g++ cmake ninja-build libcli11-dev libeigen3-dev libfast-float-dev libfmt-dev libhwy-dev libtbb-dev
  libutf8proc-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev)
TEST_PACKAGES=(libgmock-dev libgtest-dev liblinear-dev)

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# Installs those of its arguments that are missing. Elsewhere than on Debian's family, CMake says what it lacks.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# configure FOLDER [CMAKE OPTION...]. A folder that is already configured keeps its generator.
configure() {
  if command -v ninja >/dev/null; then local -x CMAKE_GENERATOR=Ninja; fi
  cmake -S . -B "$@" --log-level=NOTICE
}

# build FOLDER [--target TARGET...]
build() {
  cmake --build "$@" --parallel "$(nproc)"
}

# run_tests FOLDER [CTEST OPTION...]
run_tests() {
  ctest --test-dir "$@" --parallel "$(nproc)" --output-on-failure --no-tests=error
}

# build_with_parquet [CMAKE OPTION...]. Builds in build/, and meanwhile puts pyarrow, which reads and writes Parquet, in
# build/parquet.
build_with_parquet() {
  local python=$PWD/build/parquet/bin/python
  configure build -DPROBPATH_PARQUET_PYTHON="$python" "$@"
  {
    "$python" -c 'import pyarrow' 2>/dev/null ||
      { python3 -m venv --clear build/parquet &&
        "$python" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary=:all: 'pyarrow>=16'; } ||
      echo "Could not install pyarrow; all but Parquet will work"
  } >&2 &
  build build
  wait $!
}

# libraries_outside FOLDER PROGRAM... Prints the shared libraries that the programs load from elsewhere. The C and C++
# runtimes do not count: they must be the machine's own, which a GPU driver is loaded with.
libraries_outside() {
  ldd "${@:2}" | awk -v folder="$1/" \
    '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ && index($3, folder) != 1 { print $3 }' | sort -u
}

# check_licenses FOLDER. Fails unless the package unpacked there has every text that NOTICE names, one for each library
# that CMake looks for, and one for each shared library that it carries.
check_licenses() {
  local file status=0
  while read -r file; do
    if [[ -z $(find "$1" -ipath "*/$file" -type f -size +0) ]]; then
      echo "$1 lacks $file; see NOTICE" >&2
      status=1
    fi
  done < <(
    printf '%s\n' LICENSE NOTICE
    grep --only-matching 'licenses/\S*' NOTICE
    sed -n 's|^ *probpath_find(\(\w*\) .*|licenses/\1.txt|p' cmake/Dependencies.cmake
    find "$1" -name 'lib*.so*' -printf '%f\n' | sed 's/^lib//; s/[-.].*//; s/^z$/zlib/; s|.*|licenses/&.txt|'
  )
  return $status
}

# set_up_python_program NAME [ARGUMENT...]. Makes build-NAME a Python environment for bench/NAME, and builds
# build/bin/probpath unless the arguments name another with --binary.
set_up_python_program() {
  local venv=build-$1
  if [[ " $* " != *" --binary"[\ =]* ]]; then
    install_packages "${BUILD_PACKAGES[@]}"
    configure build
    build build --target probpath_cli
  fi
  install_packages python3-venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "bench/$1/requirements.txt"
} >&2
