#!/bin/sh
# Put what makes CP2K's input under $PREFIX.
set -eu
here=$(dirname "$0")
install -D -m 755 -t "$PREFIX/bin" "$here/cp2k-ice"
install -D -m 644 -t "$PREFIX/share" "$here/box.sh" "$here/ice.awk"
install -D -m 644 -t "$PREFIX/share/cp2k" "$here/ice.inp"
