#!/bin/bash
# Install the Debian or Ubuntu packages that are missing, from the lists named as arguments, and make .venv.
set -euo pipefail
export LC_ALL=C.UTF-8
cd "$(dirname "$0")/.."

find_python() {
    for python in python3 python3.13 python3.12 python3.11; do
        "$python" -c 'import sys, ensurepip; assert sys.version_info >= (3, 11)' 2> /dev/null && echo "$python" && return
    done
    return 1
}

mapfile -t wanted < <(cat /dev/null "$@" | grep -v '^#' | grep . | sort -u)
if ! find_python > /dev/null; then
    # Ubuntu 22.04's own Python is too old.
    if grep -qs jammy /etc/os-release; then wanted+=(python3.11-venv); else wanted+=(python3-venv); fi
fi

missing=()
for package in "${wanted[@]}"; do
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2> /dev/null)" = installed ] || missing+=("$package")
done
if [ ${#missing[@]} -gt 0 ]; then
    command -v apt-get > /dev/null || { echo "Install these, or their equals: ${missing[*]}" >&2; exit 2; }
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "--preserve-env=http_proxy,https_proxy" "${as_root[@]}")
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get -qq update || echo "Some package lists could not be fetched; going on with the rest"
    offered=()
    for package in "${missing[@]}"; do
        # Ubuntu has Chromium only as a snap, and the tests that need it then skip.
        if apt-cache policy "$package" | grep 'Candidate: [0-9]' > /dev/null; then
            offered+=("$package")
        else
            echo "This distribution has no $package; going on without it"
        fi
    done
    "${as_root[@]}" apt-get -qq install --yes --no-install-recommends "${offered[@]}" > /dev/null
fi

if ! cmp -s pyproject.toml .venv/pyproject.toml; then
    echo "Installing Shakedown into .venv"
    [ -x .venv/bin/pip ] || "$(find_python)" -m venv .venv
    .venv/bin/pip install --quiet --editable '.[dev]'
    cp pyproject.toml .venv/
fi
