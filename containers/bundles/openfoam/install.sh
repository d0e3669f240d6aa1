#!/bin/sh
# Put what makes and runs OpenFOAM's case under $PREFIX.
set -eu
here=$(dirname "$0")
install -D -m 755 -t "$PREFIX/bin" "$here/openfoam-case" "$here/openfoam-solver"
install -D -m 644 -t "$PREFIX/share" "$here/box.sh"
