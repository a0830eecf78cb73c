# shellcheck shell=bash
# Sourced by the other scripts: what quern needs, and how to get it.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

build_packages=(
  g++ cmake ninja-build ccache pkgconf
  libboost-dev libboost-program-options-dev libfmt-dev nlohmann-json3-dev zlib1g-dev
  libeigen3-dev libopenblas-dev liblapacke-dev libsuitesparse-dev libhwy-dev ocl-icd-opencl-dev
  libclblast-dev libfftw3-dev libclfft-dev libvkfft-dev libsndfile1-dev
  libpng-dev libjpeg-dev libtiff-dev libcfitsio-dev libtomlplusplus-dev
)
# shellcheck disable=SC2034
test_packages=(
  catch2 clang-19 libc++-19-dev libc++abi-19-dev pocl-opencl-icd oclgrind python3-venv git dpkg-dev
  libdlpack-dev
)
# shellcheck disable=SC2034
lint_packages=(git clang-format-19 shellcheck)

# Installs those of the named Debian packages that are missing. Elsewhere it only lists them.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not a Debian system, so nothing is installed. quern needs your system's" >&2
    echo "equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "Install them as root, then run this again." >&2; return 1; }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Puts a Python environment with the named requirements file first on the PATH.
use_python() {
  local environment=$PWD/build/venv stamp
  stamp=$environment/${1//\//-}.installed
  [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
  if ! cmp -s "$1" "$stamp"; then
    echo "Installing $1 into build/venv" >&2
    "$environment/bin/pip" install --quiet --requirement "$1" >&2
    cp "$1" "$stamp"
  fi
  PATH=$environment/bin:$PATH
}

# Installs what the build needs, and builds a preset. Further arguments go to CMake.
build_preset() {
  install_packages "${build_packages[@]}"
  cmake --preset "$@" >&2
  cmake --build --preset "$1" --parallel "$(nproc)" >&2
}
