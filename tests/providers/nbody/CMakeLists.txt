quern_add_kernel_tests(nbody
  gravity.cpp
  setups.cpp
  simulation_actions.cpp
  simulation_events.cpp
  simulation_physics.cpp
  simulation_saving.cpp
  simulation_time.cpp
  spaces.cpp
  trees.cpp
)
target_include_directories(test-nbody PRIVATE ${PROJECT_SOURCE_DIR}/providers)
add_dependencies(test-nbody quern-portable-nbody)
target_link_libraries(test-nbody PRIVATE quern::formats)
