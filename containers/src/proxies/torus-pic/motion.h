/* The guiding-centre equations in magnetic coordinates, with the delta-f weight equation. */
#pragma once

#include "markers.h"

/* Derivatives of the potential: by radius, by theta, and by toroidal angle along a field line. */
enum { BY_RADIUS, BY_THETA, ALONG_LINE, SLOPES };

/* The arrays of one stage: to = from + interval * (rates of change at `at`). */
typedef struct {
    const double *at[COORDINATES], *from[COORDINATES], *gyroradius;
    double *to[COORDINATES];
    double interval;
} Move;

static inline Move move_of(const Markers *markers, Stage stage, double time_step)
{
    Move move = {.gyroradius = markers->gyroradius, .interval = stage == START ? time_step / 2 : time_step};
    for (int c = 0; c < COORDINATES; c++) {
        move.at[c] = markers->state[stage][c];
        move.from[c] = markers->state[START][c];
        move.to[c] = markers->state[!stage][c];
    }
    return move;
}

/* For a value less than one period out of range. A tiny negative one rounds to `period`, and so to 0. */
static inline double wrap_once(double x, double period)
{
    x += x < 0 ? period : 0;
    return x - (x >= period ? period : 0);
}

static inline void move_marker(const Torus *torus, const Move *move, ptrdiff_t i, double sin_theta,
                               double cos_theta, double by_radius, double by_theta, double along_line)
{
    double radius = move->at[RADIUS][i], parallel = move->at[PARALLEL][i], weight = move->at[WEIGHT][i];
    double curvature = 1 / torus->major_radius, inverse_radius = 1 / radius,
           line_twist = twist(torus, radius);
    double strength = field_strength(torus, radius, cos_theta), velocity = parallel * strength;
    double moment = 0.5 * move->gyroradius[i] * move->gyroradius[i];

    double drift = (parallel * velocity + moment) * curvature;
    double radial_drift = -drift * sin_theta, poloidal_drift = -drift * cos_theta * inverse_radius;
    double toroidal_rate = velocity * strength * curvature;
    double radial_rate = radial_drift - by_theta * inverse_radius;
    double poloidal_rate = line_twist * toroidal_rate + poloidal_drift + by_radius * inverse_radius;
    double parallel_rate = (line_twist * radius * radial_drift - along_line) * curvature;
    double power = -(by_radius * radial_drift + by_theta * poloidal_drift + along_line * toroidal_rate);

    double h = move->interval, h_in_planes = h / torus->plane_angle;
    move->to[RADIUS][i] = move->from[RADIUS][i] + h * radial_rate;
    move->to[THETA][i] = wrap_once(move->from[THETA][i] + h * poloidal_rate, 2 * M_PI);
    move->to[ZETA][i] = wrap_once(move->from[ZETA][i] + h_in_planes * toroidal_rate, torus->planes);
    move->to[PARALLEL][i] = move->from[PARALLEL][i] + h * parallel_rate;
    move->to[WEIGHT][i] = move->from[WEIGHT][i] + h * (1 - weight) * power;
}
