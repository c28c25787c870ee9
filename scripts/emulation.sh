# shellcheck shell=bash
# What scripts/agents and scripts/cross share.

# Installs QEMU, and Debian's cross compiler for each architecture.
install_emulation() {
    local architecture packages=()
    for architecture in "$@"; do
        command -v "qemu-$architecture" >/dev/null || packages+=(qemu-user)
        command -v "$(compiler "$architecture")" >/dev/null ||
            packages+=("gcc-12-$architecture-linux-gnu" "libc6-dev-${architecture/aarch64/arm64}-cross")
    done
    if ((${#packages[@]})); then
        local apt=(apt-get -y -qq)
        ((EUID == 0)) || apt=(sudo "${apt[@]}")
        "${apt[@]}" update
        "${apt[@]}" install --no-install-recommends "${packages[@]}" >/dev/null
    fi
}

compiler() {
    echo "$1-linux-gnu-gcc-12"
}

# expect STATUS PATTERN COMMAND...: the command exits so, and prints a line that matches.
expect() {
    local wanted=$1 pattern=$2 status=0
    shift 2
    output=$("$@" 2>&1) || status=$?
    if ((status != wanted)) || ! grep -Eq -- "$pattern" <<<"$output"; then
        printf '%s\n%s\nIt should exit with %d and print /%s/, and exited with %d.\n' \
            "$*" "$output" "$wanted" "$pattern" "$status" >&2
        exit 1
    fi
}
