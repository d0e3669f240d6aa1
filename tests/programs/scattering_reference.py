"""The scattering proxy's model by other means: complex harmonics, 3j symbols, SciPy's Bessel functions and
LAPACK. The trace of tau does not depend on the basis."""

import itertools
from math import factorial, pi, prod, sqrt

import numpy as np
from scipy import linalg, special

PRIMITIVE = 3.4 * (1 - np.eye(3))
RADIUS = 2.1


def channels(last):
    return [(degree, m) for degree in range(last + 1) for m in range(-degree, degree + 1)]


def three_j(a, b, c, x, y, z):
    if x + y + z or not abs(a - b) <= c <= a + b:
        return 0
    under_root = (a + b - c, a - b + c, b + c - a, a + x, a - x, b + y, b - y, c + z, c - z)
    terms = [(k, c - b + k + x, c - a + k - y, a + b - c - k, a - k - x, b - k + y) for k in range(a + b + 1)]
    total = sum((-1) ** term[0] / prod(map(factorial, term)) for term in terms if min(term) >= 0)
    return (-1) ** (a - b - z) * sqrt(prod(map(factorial, under_root)) / factorial(a + b + c + 1)) * total


def coupling(row, column, wide):
    (a, x), (b, y), (c, z) = row, column, wide
    size = sqrt(4 * pi * (2 * a + 1) * (2 * b + 1) * (2 * c + 1)) * (-1) ** (x + z) * 1j ** (a + c - b)
    return size * three_j(a, b, c, 0, 0, 0) * three_j(a, b, c, -x, y, -z) if y == x + z else 0


def hankel(degree, x, derivative=False):
    return special.spherical_jn(degree, x, derivative) + 1j * special.spherical_yn(degree, x, derivative)


def translation(couplings, radial, k, shift):
    degree, m = np.array(channels(6)).T
    length = np.linalg.norm(shift)
    norm = np.sqrt(
        (2 * degree + 1) / (4 * pi) * special.gamma(degree - m + 1) / special.gamma(degree + m + 1)
    )
    harmonic = special.lpmv(abs(m), degree, shift[2] / length) * np.exp(
        1j * m * np.arctan2(shift[1], shift[0])
    )
    harmonic *= np.where(m < 0, (-1.0) ** m * (2 * degree + 1) / (4 * pi) / norm, norm)
    return couplings @ (radial(degree, k * length) * harmonic)


def uniform(stream, index):
    """As sd_random_uniform, which defines the crystal."""

    def mix(bits):
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
            bits %= 2**64
            bits = (bits ^ bits >> shift) * factor
        return bits

    golden = 0x9E3779B97F4A7C15
    return ((mix(mix(stream + golden) + golden * (index + 1)) >> 12) + 0.5) / 2**52


def t_matrix(couplings, atom, k):
    degree, j, y = np.array(channels(3))[:, 0], special.spherical_jn, special.spherical_yn
    q, x = np.sqrt(k**2 + 0.5 + 0.7 * uniform(3, atom)), k * RADIUS
    slope = q * j(degree, q * RADIUS, True) / j(degree, q * RADIUS)
    tangent = (k * j(degree, x, True) - slope * j(degree, x)) / (
        k * y(degree, x, True) - slope * y(degree, x)
    )
    shift = np.array([0.15 * (2 * uniform(axis, atom) - 1) for axis in range(3)])
    centred = np.diag(-tangent / (k * (1 - 1j * tangent)))
    return translation(couplings, j, k, -shift) @ centred @ translation(couplings, j, k, shift)


def mean_trace(atoms, zone_radius, energies):
    couplings = np.array(
        [[[coupling(a, b, c) for c in channels(6)] for b in channels(3)] for a in channels(3)]
    )
    steps = np.array(sorted(itertools.product(range(-3, 4), repeat=3), key=np.linalg.norm))
    steps = steps[np.linalg.norm(steps @ PRIMITIVE, axis=1) <= zone_radius]
    traces = []
    for angle in pi * (np.arange(energies) + 0.5) / energies:
        k = np.sqrt(0.25 + 0.45 * np.exp(1j * angle))
        t = [t_matrix(couplings, atom, k) for atom in range(prod(atoms))]
        g = np.zeros((len(steps), 16, len(steps), 16), complex)
        for i, j in itertools.permutations(range(len(steps)), 2):
            g[i, :, j] = -1j * k * translation(couplings, hankel, k, (steps[i] - steps[j]) @ PRIMITIVE)
        for centre in np.ndindex(*atoms):
            numbers = np.ravel_multi_index((steps + centre).T, atoms, mode="wrap", order="F")
            zone = linalg.block_diag(*(t[number] for number in numbers))
            tau = np.linalg.solve(np.eye(len(zone)) - zone @ g.reshape(zone.shape), zone[:, :16])
            traces.append(np.trace(tau))
    return np.mean(traces)
