#!/bin/sh
# Installs the station into .venv in this folder. It is safe to run it again.
#
#   sh install.sh [EXTRAS]    For example: sh install.sh pylon,training
#
# Where apt-get exists, it first installs what Python and Qt need and this PC lacks.
set -eu
cd "$(dirname "$0")"

apt_get() {
    if [ "$(id -u)" = 0 ]; then
        env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" </dev/null
    else
        sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" </dev/null
    fi
}

install_system_packages() {
    command -v apt-get >/dev/null || return 1
    [ "$(id -u)" = 0 ] || command -v sudo >/dev/null || return 1
    echo "Installing system packages: $*"
    # One broken package source makes the update fail, although the others can still be used.
    apt_get update || true
    apt_get install -y --no-install-recommends -o DPkg::Lock::Timeout=120 "$@"
}

has_python() {
    python3 -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

if ! has_python; then
    install_system_packages python3 python3-venv || true
fi
if ! has_python; then
    echo "Install Python 3.11 or later as python3, with its venv module. Then run this again." >&2
    exit 1
fi

# The list of libraries is in inspector/ui/shell/system.py, which needs nothing but Python.
packages=$(python3 -m inspector.ui.shell.system packages)
if [ -n "$packages" ]; then
    # The station can run without a window, so a failure here does not stop the installation.
    # shellcheck disable=SC2086
    install_system_packages $packages || python3 -m inspector.ui.shell.system advice >&2
fi

python3 -m venv .venv
.venv/bin/pip install -e ".${1:+[$1]}"
