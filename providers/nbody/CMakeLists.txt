quern_domain_part(nbody -O1
  bodies.cpp
  generators/plummer.cpp
  gravity.cpp
  leapfrog.cpp)
quern_domain_part(nbody_operations -O2
  close_pairs.cpp
  operations/close_pairs.cpp
  operations/direct_sums.cpp
  operations/operations.cpp
  operations/point_sums.cpp
  reference/close_pairs.cpp
  reference/point_sums.cpp
  reference/direct_sums.cpp)
quern_domain_part(nbody_orbits -O1
  orbits/conic.cpp
  orbits/elements.cpp)
quern_domain_part(nbody_integrators -O2
  integrators/composition.cpp
  integrators/forces.cpp
  integrators/stepper.cpp)
quern_domain_part(nbody_adaptive -O3
  integrators/breakdown.cpp
  integrators/hermite/hermite.cpp
  integrators/hermite/jerk_sum.cpp
  integrators/radau/radau.cpp)
quern_domain_part(nbody_trees -O2
  operations/tree_cases.cpp
  operations/tree_errors.cpp
  operations/trees.cpp
  reference/trees.cpp)
quern_domain_part(nbody_setups -O1
  generators/galaxies.cpp
  generators/galaxy_model.cpp
  units.cpp)
quern_domain_part(nbody_wisdom_holman -O2
  integrators/wisdom_holman/hierarchy.cpp
  integrators/wisdom_holman/kepler_rows.cpp
  integrators/wisdom_holman/wisdom_holman.cpp)
quern_domain_part(nbody_simulation -O2
  simulation/checks.cpp
  simulation/choices.cpp
  simulation/course.cpp
  simulation/invariants.cpp
  simulation/ledger.cpp
  simulation/lookout.cpp
  simulation/mergers.cpp
  simulation/paths.cpp
  simulation/saving.cpp
  simulation/sentry.cpp
  simulation/simulation.cpp
  simulation/track.cpp)

# Without errno a square root is one instruction, also on a vector.
foreach(part integrators adaptive wisdom_holman simulation)
  target_compile_options(quern_nbody_${part} PRIVATE -fno-math-errno)
endforeach()
