// Flows by the lattice-Boltzmann method.
#pragma once

#include <quern/lbm/block.hpp>
#include <quern/lbm/simulation.hpp>
