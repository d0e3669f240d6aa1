#!/bin/sh
# Put what makes GROMACS' input under $PREFIX.
set -eu
here=$(dirname "$0")
install -D -m 755 -t "$PREFIX/bin" "$here/gromacs-water"
install -D -m 644 -t "$PREFIX/share" "$here/box.sh" "$here/ice.awk"
install -D -m 644 -t "$PREFIX/share/gromacs" "$here/water.mdp" "$here/water.top"
