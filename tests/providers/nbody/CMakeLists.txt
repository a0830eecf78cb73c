quern_add_kernel_tests(nbody
  adaptive.cpp
  elements.cpp
  gravity.cpp
  hermite.cpp
  kepler.cpp
  radau.cpp
  setups.cpp
  simulation_actions.cpp
  simulation_events.cpp
  simulation_physics.cpp
  simulation_saving.cpp
  simulation_time.cpp
  spaces.cpp
  trees.cpp
  wisdom_holman.cpp
)
target_include_directories(test-nbody PRIVATE ${PROJECT_SOURCE_DIR}/providers)
target_link_libraries(test-nbody PRIVATE quern::formats)
add_dependencies(test-nbody quern-portable-nbody quern-portable-tensor)
