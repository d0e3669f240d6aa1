#include "elements.h"

/* About what it takes to bend an element. */
static const double HOURGLASS_STIFFNESS = 0.02;

/* The Walsh-Hadamard transform of an element's corners. Mode m is the sum of their values, negated once for
 * each axis in m along which the corner is on the near side. So modes 1, 2 and 4 are four times the gradient,
 * and 3, 5, 6 and 7 are the hourglass modes. With `sign` -1 it is the transpose. */
INLINE void butterflies(vector value[8], const int sign)
{
#pragma GCC unroll 3
    for (int bit = 1; bit < 8; bit *= 2)
#pragma GCC unroll 8
        for (int near = 0; near < 8; near++)
            if (!(near & bit)) {
                vector sum = value[near] + value[near + bit], a = value[near], b = value[near + bit];
                value[near] = sign > 0 ? sum : a - b;
                value[near + bit] = sign > 0 ? b - a : sum;
            }
}

INLINE void add_element(const triple *restrict position, triple *restrict force, const int corners[8],
                        double shear, double lame)
{
    vector mode[3][8], gradient[3][3], cofactor[3][3];
#pragma GCC unroll 3
    for (int d = 0; d < 3; d++) {
        for (int corner = 0; corner < 8; corner++)
            mode[d][corner] = position[corners[corner]][d];
        butterflies(mode[d], 1);
        for (int axis = 0; axis < 3; axis++)
            gradient[d][axis] = 0.25 * mode[d][1 << axis];
    }
#pragma GCC unroll 9
    for (int entry = 0; entry < 9; entry++) {
        const vector *next = gradient[(entry / 3 + 1) % 3], *last = gradient[(entry / 3 + 2) % 3];
        int left = (entry + 1) % 3, right = (entry + 2) % 3;
        cofactor[entry / 3][entry % 3] = next[left] * last[right] - next[right] * last[left];
    }
    vector volume =
        gradient[0][0] * cofactor[0][0] + gradient[0][1] * cofactor[0][1] + gradient[0][2] * cofactor[0][2];
    /* A quarter of the first Piola-Kirchhoff stress is of_gradient F + of_cofactor cof F. */
    double of_gradient = 0.25 * shear;
    vector of_cofactor = 0.25 * lame * (volume - 1) - of_gradient / volume;
#pragma GCC unroll 3
    for (int d = 0; d < 3; d++) {
        vector *load = mode[d];
        load[0] = -splat(0);
        for (int axis = 0; axis < 3; axis++)
            load[1 << axis] = of_gradient * gradient[d][axis] + of_cofactor * cofactor[d][axis];
        load[3] *= HOURGLASS_STIFFNESS;
        for (int m = 5; m < 8; m++)
            load[m] *= HOURGLASS_STIFFNESS;
        butterflies(load, -1);
        for (int corner = 0; corner < 8; corner++)
            force[corners[corner]][d] -= load[corner];
    }
}

/* Layers of elements that are two apart share no node, so threads take the even ones and then the odd. */
void elements_add_forces(bricks *all)
{
    int layers = all->plan.elements[2], in_layer = all->elements / layers;
#pragma omp parallel if (all->packs > 1)
    for (int parity = 0; parity < 2; parity++) {
#pragma omp for collapse(2) schedule(static)
        for (int pack = 0; pack < all->packs; pack++)
            for (int layer = parity; layer < layers; layer += 2)
                for (int element = layer * in_layer; element < (layer + 1) * in_layer; element++)
                    add_element(all->position + pack_start(all, pack), all->force + pack_start(all, pack),
                                all->element_nodes[element], all->shear_modulus, all->lame_modulus);
    }
}

static double energy_of(const bricks *all, const triple position[], int lane, const int corners[8])
{
    double f[3][3] = {{0}}, stretch = 0, hourglass = 0;
    for (int d = 0; d < 3; d++)
        for (int m = 1; m < 8; m++) {
            double sum = 0;
            for (int corner = 0; corner < 8; corner++)
                sum += (__builtin_parity(m & ~corner) ? -1 : 1) * position[corners[corner]][d][lane];
            if (m & (m - 1))
                hourglass += sum * sum;
            else {
                f[d][m / 2] = sum / 4;
                stretch += sum * sum / 16;
            }
        }
    double volume = 0;
    for (int i = 0; i < 3; i++)
        volume += f[0][i] * (f[1][(i + 1) % 3] * f[2][(i + 2) % 3] - f[1][(i + 2) % 3] * f[2][(i + 1) % 3]);
    return all->shear_modulus * ((stretch - 3) / 2 - log(volume)) +
           all->lame_modulus / 2 * (volume - 1) * (volume - 1) + HOURGLASS_STIFFNESS / 2 * hourglass;
}

double elements_energy(const bricks *all)
{
    double energy = 0;
#pragma omp parallel for reduction(+ : energy)
    for (int local = 0; local < all->count; local++)
        for (int element = 0; element < all->elements; element++)
            energy += energy_of(all, all->position + pack_start(all, local / LANES), local % LANES,
                                all->element_nodes[element]);
    return energy;
}
