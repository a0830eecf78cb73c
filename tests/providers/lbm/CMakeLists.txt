quern_add_kernel_tests(lbm
  blocks.cpp
  closed_forms.cpp
  leaky_meshes.cpp
  simulation_course.cpp
  simulation_physics.cpp
  simulation_regime.cpp
  stability.cpp
  voxels.cpp
)
target_include_directories(test-lbm PRIVATE ${PROJECT_SOURCE_DIR}/providers)
add_dependencies(test-lbm quern-portable-lbm quern-portable-tensor)
target_link_libraries(test-lbm PRIVATE quern::formats)
