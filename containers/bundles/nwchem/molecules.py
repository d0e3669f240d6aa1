"""Print NWChem's input for the Hartree-Fock energy and gradient of a molecule.

Symmetry is off, as it is for most molecules of interest. It changes the work and not the energy, so
--symmetric gives the reference energy by a short and different route.
"""

import argparse
import math
from itertools import product

Atom = tuple[str, float, float, float]  # In angstroms, as all lengths here are.


def water() -> list[Atom]:
    bond, half_angle = 1.1, math.radians(104 / 2)
    x, z = bond * math.sin(half_angle), bond * math.cos(half_angle)
    return [("O", 0, 0, 0), ("H", x, 0, z), ("H", -x, 0, z)]


def benzene() -> list[Atom]:
    return [
        (element, radius * math.cos(corner * math.pi / 3), radius * math.sin(corner * math.pi / 3), 0)
        for element, radius in (("C", 1.39), ("H", 1.39 + 1.08))
        for corner in range(6)
    ]


def fullerene() -> list[Atom]:
    """C60: two atoms on each edge of an icosahedron, a long bond from its ends and a short one apart."""
    long_bond, short_bond = 1.453, 1.367
    edge = 2 * long_bond + short_bond
    ring = edge / (2 * math.sin(math.pi / 5))
    # Turned as NWChem's group Ih wants it: a corner on z, and one of its neighbours towards -x.
    upper = [
        (-ring * math.cos(k * math.tau / 5), ring * math.sin(k * math.tau / 5), ring / 2) for k in range(5)
    ]
    upper.append((0, 0, ring * math.sqrt(5) / 2))
    corners = upper + [(-x, -y, -z) for x, y, z in upper]
    atoms: list[Atom] = []
    for start, end in product(corners, repeat=2):
        if math.isclose(math.dist(start, end), edge):
            x, y, z = (a + (b - a) * long_bond / edge for a, b in zip(start, end, strict=True))
            atoms.append(("C", x, y, z))
    return atoms


# With the basis set, and the point group where NWChem can't find it by itself.
MOLECULES = {
    "water": (water, "sto-3g", ""),
    "benzene": (benzene, "6-31g*", ""),
    "fullerene": (fullerene, "3-21g", "ih"),
}


APART = 200  # So far that two dipoles of water change each other's energy by 1e-8 hartree.


def text(name: str, symmetric: bool, copies: int) -> str:
    """Copies of benzene stop after four iterations however many they are, by when the energy has converged."""
    geometry, basis, group = MOLECULES[name]
    atoms = "\n".join(
        f"  {element} {x:.10f} {y + APART * copy:.10f} {z:.10f}"
        for copy in range(copies or 1)
        for element, x, y, z in geometry()
    )
    if symmetric and group:
        atoms = f"  symmetry {group}\n{atoms}"
    return f"""start {name}
memory total 1000 mb
permanent_dir .
scratch_dir .
geometry units angstrom noautoz {"autosym" if symmetric and not group else "noautosym"}
{atoms}
end
basis cartesian
  * library {basis}
end
scf
  direct
  thresh {"2e-3" if copies and name == "benzene" else "1e-5"}
  tol2e 1e-10
  noprint "final vectors analysis" "mulliken"
end
task scf energy""" + ("" if symmetric else "\ntask scf gradient")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("molecule", choices=MOLECULES)
    parser.add_argument("--symmetric", action="store_true", help="the energy alone, with symmetry")
    parser.add_argument("--copies", type=int, default=0, help="molecules in a row, too far apart to interact")
    options = parser.parse_args()
    print(text(options.molecule, options.symmetric, options.copies))


if __name__ == "__main__":
    main()
