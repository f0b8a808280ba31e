# shellcheck shell=bash
# What the build and test scripts share. It prints only to standard error.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build_packages=(build-essential meson ninja-build pkg-config libcsv-dev libinih-dev
    libmicrohttpd-dev libmsgpack-dev libssl-dev libsystemd-dev libuv1-dev)

# install_missing PACKAGE...
install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so install the equivalents of: $*" >&2
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "Installing ${missing[*]}" >&2
    # Standard input may be the caller's data.
    "${apt[@]}" update </dev/null >&2
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2
}

# configure FOLDER [MESON_OPTION]...
# Does nothing if the options and the CUDA compiler are those of the last time.
configure() {
    local folder=$1 nvcc again=()
    shift
    install_missing "${build_packages[@]}"
    nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v nvcc) ||
        echo "nvcc was not found, so this build is CPU-only." >&2
    [[ $(cat "$folder/configured" 2>/dev/null) != "nvcc=$nvcc $*" ]] || return 0
    [[ ! -e $folder/build.ninja ]] || again=(--reconfigure)
    meson setup "${again[@]}" "$@" "$folder" "$root" </dev/null >&2
    echo "nvcc=$nvcc $*" >"$folder/configured"
}
