# Each part is an object library of its own.
quern_domain_part(lbm_operation -Og
  block.cpp
  operations/cases.cpp
  operations/contract.cpp)
quern_domain_part(lbm_reference -O2 reference/plain_block.cpp)
quern_domain_part(lbm_voxels -O2
  geometry/checks.cpp
  geometry/convex.cpp
  geometry/drawn.cpp
  geometry/fraction.cpp
  geometry/measures.cpp
  geometry/owners.cpp
  geometry/pool.cpp
  geometry/report.cpp
  geometry/scene.cpp
  geometry/shape.cpp
  geometry/thin_parts.cpp
  geometry/voxels.cpp)
