quern_add_kernel_tests(nbody
  gravity.cpp
  setups.cpp
  spaces.cpp
  trees.cpp
)
target_include_directories(test-nbody PRIVATE ${PROJECT_SOURCE_DIR}/providers)
add_dependencies(test-nbody quern-portable-nbody)
