#!/bin/sh
# Check this kit against its checksums, then install Shakedown into ./env. Needs no root and no network.
# To name the Python: PYTHON=/path/to/python3.11 sh install.sh
set -eu
unset CDPATH
cd -- "$(dirname -- "$0")"
kit=$(pwd -P)

refuse() {
    printf 'install.sh: %s\n' "$*" >&2
    exit 2
}

damaged() {
    refuse "the kit in $kit is damaged ($1), so nothing was installed; copy its archive here again," \
        "and unpack it into an empty directory"
}

sha256sum --check --strict --quiet SHA256SUMS >&2 || damaged "see above"
strays=$(find . -type f \( -path './wheels/*' -o -path './images/*' -o -path './programs/*' \
    -o -path ./python.tar.gz -o -path ./target.sh -o -path ./shakedown-kit.json \) -printf '%P\n' |
    awk 'BEGIN { while ((getline line < "SHA256SUMS") > 0) listed[substr(line, 67)] } !($0 in listed)')
[ -z "$strays" ] || damaged "SHA256SUMS does not list $strays"
grep -q '  wheels/hpc_shakedown-' SHA256SUMS || damaged "SHA256SUMS is cut short"
echo "The checksums hold."

arch='' glibc='' version='' seen=''
# shellcheck source=/dev/null
. ./target.sh
remake="have a kit made for this cluster: shakedown bundle --site probe.json"
[ "$(uname -m)" = "$arch" ] || refuse "this kit is for $arch, and this machine is $(uname -m); $remake"
here=$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)
printf '%s\n' "$glibc" "$here" | sort --version-sort --check=quiet ||
    refuse "this kit needs glibc $glibc, and this machine has $here; $remake"

fits() {
    [ "$("$1" -I -c 'import sys, venv; print("%d.%d" % sys.version_info[:2])' 2> /dev/null)" = "$version" ]
}

if [ -n "${PYTHON:-}" ]; then
    set -- "$PYTHON"
elif [ -f python.tar.gz ]; then
    tar -xzf python.tar.gz --no-same-owner
    set -- "$kit/python/bin/python$version"
else
    set -- ${seen:+"$seen"} "/usr/bin/python$version" "python$version" python3
fi
python=''
for candidate in "$@"; do
    fits "$candidate" && python=$candidate && break
done
[ -n "$python" ] || refuse "this kit's wheels are for Python $version, which is none of: $*; load its module," \
    "set PYTHON to its path, or have the kit made with --with-python"
# An earlier install's Python would be deleted with it.
python=$("$python" -I -c 'import os, sys; print(os.path.realpath(sys.executable))')

# Debian's Python can't put pip into an environment without a further package, so the kit's wheel does that.
"$python" -I -m venv --clear --without-pip "$kit/env"
set -- wheels/pip-*.whl
PIP_CONFIG_FILE=/dev/null env/bin/python -I "$1/pip" --isolated --disable-pip-version-check --quiet \
    install --no-index --no-cache-dir --no-compile --find-links wheels hpc-shakedown ||
    refuse "pip could not install the wheels (see above); check the space left in $kit"
ln -sfn "env/lib/python$version/site-packages/ansible_collections/hpc/shakedown/playbooks" playbooks

env/bin/python -I -m shakedown --version
env/bin/python -I -c 'import shlex, sys; print("Next: .", shlex.quote(sys.prefix + "/bin/activate"))'
echo "README.md has the steps from there."
