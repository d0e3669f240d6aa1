/* A model gas, shaped like hydrogen in air: a fuel A2, an oxidizer B2 and an inert N. Its numbers are made
 * up, so that a flame spans several cells. Units make the gas constant and a cell's width 1. */
#pragma once

#include <stdbool.h>

enum { A2, B2, A2B, A, B, AB, AB2, N, SPECIES, NOTHING = SPECIES };
enum { ELEMENTS = 3, MOST_REACTIONS = 11 };

/* A mole's internal energy is formation + heat T + heat_slope T^2 / 2. Its entropy at the concentration C
 * is entropy + heat log T + heat_slope T - log C. */
typedef struct {
    int atoms[ELEMENTS];
    double formation, heat, heat_slope, entropy;
    double viscosity;                  /* at T = 1 */
    double diffusion, diffusion_power; /* density x diffusivity = diffusion T^diffusion_power */
} species;

/* The forward rate constant is factor T^power exp(-activation / T); equilibrium sets the backward one. */
typedef struct {
    int reactants[2], products[2];
    bool third_body;
    double factor, power, activation;
} reaction;

typedef struct {
    species species[SPECIES];
    int reaction_count;
    reaction reactions[MOST_REACTIONS];
} mixture;

/* Viscosity is the mean by moles, times T^VISCOSITY_POWER. Conductivity is viscosity x cp / PRANDTL. */
#define VISCOSITY_POWER 0.7
#define PRANDTL 0.72

extern const mixture model_gas;

double molar_mass(const species *kind);
