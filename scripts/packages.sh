# shellcheck shell=sh
# How every script installs system packages.

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

has() {
    for program in "$@"; do
        command -v "$program" >/dev/null || return 1
    done
}

# need "PROGRAM..." PACKAGE...: installs these Debian packages, unless each program is there.
need() {
    # shellcheck disable=SC2086
    if has $1; then return; fi
    if ! has apt-get; then
        echo "Install these programs, then run this again: $1" >&2
        exit 2
    fi
    shift
    echo "Installing $*" >&2
    # A fresh machine has no lists of packages.
    as_root apt-get update -qq
    as_root apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}
