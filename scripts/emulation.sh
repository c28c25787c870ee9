# shellcheck shell=bash
# What scripts/agents and scripts/cross share.

# shellcheck source=scripts/packages.sh
source scripts/packages.sh

# Installs QEMU, and Debian's cross compiler for each architecture.
install_emulation() {
    local architecture programs="" packages=(qemu-user)
    for architecture in "$@"; do
        programs+=" qemu-$architecture $(compiler "$architecture")"
        packages+=("gcc-12-$architecture-linux-gnu" "libc6-dev-${architecture/aarch64/arm64}-cross")
    done
    need "${programs# }" "${packages[@]}"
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
