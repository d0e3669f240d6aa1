#!/bin/sh
# install.sh DIRECTORY: put the rhodopsin benchmark, from LAMMPS' bench directory, under $PREFIX.
set -eu
bench=$1
here=$(dirname "$0")
install -D -m 755 -t "$PREFIX/bin" "$here/rhodopsin"
install -D -m 644 -t "$PREFIX/share" "$here/box.sh"
install -D -m 644 -t "$PREFIX/share/lammps" "$here/run.lammps" "$bench/data.rhodo"
sed '/^run[[:space:]]/d' "$bench/in.rhodo.scaled" > "$PREFIX/share/lammps/model.lammps"
