#include "green.h"

#include "mesh.h"

/* Beyond this distance the closed form is slow and loses digits, and a series is good to 1e-6. */
static const double FAR = 12;

/* Its derivative by x, y and z is 1 / r. */
static double antiderivative(const double at[3])
{
    double r = sqrt(at[0] * at[0] + at[1] * at[1] + at[2] * at[2]), sum = 0;
    for (int d = 0; d < 3; d++) {
        double x = at[d], others = at[(d + 1) % 3] * at[(d + 2) % 3];
        sum += others * log(x + r) - x * x / 2 * atan(others / (x * r));
    }
    return sum;
}

static double near_form(const double centre[3])
{
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        double at[3], weight = 1;
        for (int d = 0; d < 3; d++) {
            double side = corner >> d & 1 ? 1 : -1;
            at[d] = centre[d] + side * CELL_SHAPE[d] / 2;
            weight *= side / CELL_SHAPE[d];
        }
        sum += weight * antiderivative(at);
    }
    return sum;
}

/* The cell's monopole and quadrupole. */
static double far_form(const double centre[3], double distance)
{
    double inverse_square = 1 / (distance * distance), quadrupole = 0;
    for (int d = 0; d < 3; d++)
        quadrupole += CELL_SHAPE[d] * CELL_SHAPE[d] / 24 * (3 * centre[d] * centre[d] * inverse_square - 1);
    return (1 + quadrupole * inverse_square) / distance;
}

double green_function(int i, int j, int k)
{
    double centre[3] = {i * CELL_SHAPE[0], j * CELL_SHAPE[1], k * CELL_SHAPE[2]};
    double distance = sqrt(centre[0] * centre[0] + centre[1] * centre[1] + centre[2] * centre[2]);
    return distance < FAR ? near_form(centre) : far_form(centre, distance);
}

double green_seam_error(void)
{
    const double directions[][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {2. / 7, 3. / 7, 6. / 7}};
    double worst = 0;
    for (int i = 0; i < 4; i++) {
        double centre[3] = {FAR * directions[i][0], FAR * directions[i][1], FAR * directions[i][2]};
        worst = sd_worse(worst, fabs(far_form(centre, FAR) / near_form(centre) - 1));
    }
    return worst;
}
