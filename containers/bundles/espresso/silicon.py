"""Print pw.x's input for a perfect silicon crystal.

A cube of n x n x n cells at the Gamma point holds the same states as one cell on an unshifted n x n x n mesh
of k-points. So --folded gives a large crystal's energy, divided by n cubed, by a short and different route.
"""

import argparse
from collections.abc import Sequence
from itertools import product

LATTICE_BOHR = 10.2
# Fixed, since the exchange-correlation energy depends on the grid, and pw.x's choice depends on its build.
GRID_A_CELL = 32
FACE_CENTRES = [(0, 0, 0), (0, 0.5, 0.5), (0.5, 0, 0.5), (0.5, 0.5, 0)]
CELLS = {8 * side**3: side for side in range(1, 9)}


def text(system: str, positions: Sequence[Sequence[float]], k_points: str) -> str:
    atoms = "\n".join("Si " + " ".join(f"{x:.12f}" for x in position) for position in positions)
    return f"""&control
  calculation='scf', disk_io='none'
/
&system
  {system}
  nat={len(positions)}, ntyp=1, ecutwfc=18
/
&electrons
  conv_thr=1e-8
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
{atoms}
K_POINTS {k_points}"""


def primitive_cell() -> str:
    return text(
        f"ibrav=2, celldm(1)={LATTICE_BOHR}", [(0, 0, 0), (0.25, 0.25, 0.25)], "automatic\n4 4 4 1 1 1"
    )


def cube(side: int, k_points: str, symmetric: bool) -> str:
    positions = [
        [(corner + centre + shift) / side for corner, centre in zip(cell, site, strict=True)]
        for cell, site, shift in product(product(range(side), repeat=3), FACE_CENTRES, (0, 0.25))
    ]
    grid = ", ".join(f"nr{axis}{kind}={GRID_A_CELL * side}" for kind in ("", "s") for axis in "123")
    system = f"ibrav=1, celldm(1)={LATTICE_BOHR * side:.1f}, nosym=.{not symmetric}.\n  {grid}"
    return text(system, positions, k_points)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoms", type=int, choices=[2, *CELLS])
    parser.add_argument("--folded", action="store_true", help="one cell of 8 atoms, for the reference energy")
    options = parser.parse_args()
    if options.atoms == 2:
        print(primitive_cell())
    elif options.folded:
        print(cube(1, "automatic\n" + f"{CELLS[options.atoms]} " * 3 + "0 0 0", symmetric=True))
    else:
        print(cube(CELLS[options.atoms], "gamma", symmetric=False))


if __name__ == "__main__":
    main()
