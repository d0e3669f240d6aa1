"""The sweep proxy's problem, solved another way.

Scattering goes straight from direction to direction, without moments. The fix-up zeroes outflows and
solves again until none is negative. All groups iterate together, to rounding.
"""

import itertools

import numpy as np
from numpy.polynomial import legendre

CELL_CM, STEP_S = 0.1, 0.005
OCTANTS = list(itertools.product((1, -1), repeat=3))


def quadrature(levels, around):
    roots, weights = legendre.leggauss(2 * levels)
    z, weights = np.repeat(roots[levels:], around), np.repeat(weights[levels:], around) / (8 * around)
    azimuth = np.tile(np.pi / 2 * (np.arange(around) + 0.5) / around, levels)
    return np.array([np.sqrt(1 - z * z) * np.cos(azimuth), np.sqrt(1 - z * z) * np.sin(azimuth), z]), weights


def group_transfer(scattered, up, down):
    """As [to, from]."""
    groups = len(scattered)
    shares = np.zeros((groups, groups))
    for source in range(groups):
        shares[:source, source] = up / max(source, 1)
        shares[source + 1 :, source] = down / max(groups - 1 - source, 1)
    return (shares + np.diag(1 - shares.sum(axis=0))) * scattered


def solve_cell(source, total, coefficients, inflows, fixup):
    kept = np.ones(inflows.shape)
    while True:
        gain = source + (coefficients * inflows * (1 + kept) / 2).sum(axis=0)
        flux = gain / (total + (coefficients * kept).sum(axis=0))
        outflows = (2 * flux - inflows) * kept
        if not fixup or (outflows >= 0).all():
            return flux, outflows
        kept[outflows < 0] = 0


def mirrored(field):
    """[x, y, z, octant, group, angle], flipped so that every octant travels up every axis; or back."""
    return np.stack([field[::x, ::y, ::z, octant] for octant, (x, y, z) in enumerate(OCTANTS)], axis=3)


def sweep(source, earlier, total, coefficients, fixup):
    """The flux at the middle and the end of the step. The materials are their own mirror image."""
    source, earlier = mirrored(source), mirrored(earlier)
    middle, end = np.zeros_like(source), np.zeros_like(source)
    x_in, y_in, z_in = (np.zeros_like(source.take(0, axis)) for axis in range(3))
    for i, j, k in np.ndindex(source.shape[:3]):
        inflows = np.array([x_in[j, k], y_in[i, k], z_in[i, j], earlier[i, j, k]])
        middle[i, j, k], outflows = solve_cell(source[i, j, k], total[i, j, k], coefficients, inflows, fixup)
        x_in[j, k], y_in[i, k], z_in[i, j], end[i, j, k] = outflows
    return mirrored(middle), mirrored(end)


def particles(cells, levels, around, groups, orders, fixup, steps):
    cosines, weights = quadrature(levels, around)
    group = np.arange(groups)
    speeds = groups - group
    inside = [abs((np.arange(count) + 0.5) / count - 0.5) <= 0.25 for count in cells]
    block = np.einsum("i,j,k->ijk", *inside)[..., None, None, None]
    total = np.where(block, 2.0, 1.0) + 0.01 * group[:, None]

    directions = np.array(OCTANTS)[:, :, None] * cosines
    between = np.einsum("oda,pdb->oapb", directions, directions)
    order = np.arange(orders)

    def kernel(scattered, down, mean_cosine):
        phase = legendre.legval(between, (2 * order + 1) * mean_cosine**order) * weights
        return np.einsum("gh,oapb->phboga", group_transfer(scattered + 0.005 * group, 0.1, down), phase)

    kernels = kernel(1.2, 0.4, 0.2), kernel(0.5, 0.7, 0.1)
    coefficients = np.array(np.broadcast_arrays(*2 * cosines / CELL_CM, 2 / (speeds[:, None] * STEP_S)))[
        :, None
    ]
    flux = start = np.zeros((*cells, 8, groups, len(weights)))
    for _ in range(steps):
        change = 1
        while change > 1e-11:
            source = block + np.where(block, *(np.tensordot(flux, one, 3) for one in kernels))
            latest, end = sweep(source, start, total, coefficients, fixup)
            change, flux = abs(latest - flux).max(), latest
        start = end
    return (start * weights / speeds[:, None]).sum() * CELL_CM**3
