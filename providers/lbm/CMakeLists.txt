# Each part is an object library of its own.
quern_domain_part(lbm_operation -Og
  block.cpp
  operations/cases.cpp
  operations/contract.cpp)
quern_domain_part(lbm_reference -O2 reference/plain_block.cpp)
quern_domain_part(lbm_voxels -O2
  geometry/box_tree.cpp
  geometry/checks.cpp
  geometry/contour.cpp
  geometry/convex.cpp
  geometry/fraction.cpp
  geometry/lids.cpp
  geometry/loops.cpp
  geometry/measures.cpp
  geometry/mesh.cpp
  geometry/owners.cpp
  geometry/pool.cpp
  geometry/prism.cpp
  geometry/report.cpp
  geometry/scene.cpp
  geometry/shape.cpp
  geometry/shells.cpp
  geometry/surface.cpp
  geometry/thin_parts.cpp
  geometry/triangles.cpp
  geometry/voxels.cpp)
# A fused product would make a line through an edge meet both of its faces, or neither.
target_compile_options(quern_lbm_voxels PRIVATE -ffp-contract=off -fno-math-errno)
set_target_properties(quern_lbm_voxels PROPERTIES UNITY_BUILD_BATCH_SIZE 24)
quern_domain_part(lbm_setup -O2
  setup/checks.cpp
  setup/drainage.cpp
  setup/inflow.cpp
  setup/links.cpp
  setup/setup.cpp
  setup/speeds.cpp
  setup/warnings.cpp)
quern_domain_part(lbm_simulation -O1
  simulation/averages.cpp
  simulation/balance.cpp
  simulation/course.cpp
  simulation/failure.cpp
  simulation/identity.cpp
  simulation/making.cpp
  simulation/simulation.cpp
  simulation/stencil.cpp
  simulation/streaming.cpp)
quern_domain_part(lbm_simulation_loops -O2
  simulation/cycles.cpp
  simulation/fields.cpp
  simulation/history.cpp
  simulation/judge.cpp
  simulation/lookout.cpp
  simulation/scene.cpp
  simulation/start.cpp
  simulation/trend.cpp)
