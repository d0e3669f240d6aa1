/* Synthetic nuclear data for two materials. Cross sections are in 1/cm, and group 0 is the fastest. */
#pragma once

enum { BACKGROUND, BLOCK, MATERIALS };

double total_cross_section(int material, int group);
double absorption_cross_section(int material, int group);
/* Legendre order `order` of scattering. Order 0, summed over `to`, is the total less absorption. */
double scattering_cross_section(int material, int groups, int from, int to, int order);
double speed_cm_s(int groups, int group);
/* Particles emitted in each group, evenly in all directions, per cm^3 and second. */
double emission_rate(int material);
