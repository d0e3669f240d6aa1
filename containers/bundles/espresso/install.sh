#!/bin/sh
# Put the silicon inputs and their pseudopotential under $PREFIX.
set -eu
here=$(dirname "$0")
install -D -m 755 -t "$PREFIX/bin" "$here/espresso-silicon" "$here/espresso-pools"
install -D -m 644 -t "$PREFIX/share/espresso" /usr/share/espresso/pseudo/Si.pz-vbc.UPF
for atoms in 2 8 64 216 512; do
    python3 "$here/silicon.py" $atoms > "$PREFIX/share/espresso/si$atoms.in"
done
