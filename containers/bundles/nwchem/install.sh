#!/bin/sh
# Put the molecules and their basis sets under $PREFIX, for NWChem's build for $MPI_FAMILY.
set -eu
here=$(dirname "$0")
data=$PREFIX/share/nwchem
for basis in sto-3g 3-21g 6-31gs; do
    install -D -m 644 -t "$data" /usr/share/nwchem/libraries/$basis
done
install -d "$PREFIX/bin"
sed "s/@MPI_FAMILY@/$MPI_FAMILY/" "$here/nwchem-molecule" > "$PREFIX/bin/nwchem-molecule"
chmod 755 "$PREFIX/bin/nwchem-molecule"
for molecule in water benzene fullerene; do
    python3 "$here/molecules.py" $molecule > "$data/$molecule.nw"
done
for copies in $(seq 16); do
    for molecule in water benzene; do
        python3 "$here/molecules.py" $molecule --copies "$copies" > "$data/$molecule-$copies.nw"
    done
done
