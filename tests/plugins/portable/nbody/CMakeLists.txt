quern_add_kernel_tests(portable-nbody direct_sums.cpp points_and_paths.cpp)
target_include_directories(test-portable-nbody PRIVATE
  ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR}/providers)
target_link_libraries(test-portable-nbody PRIVATE $<TARGET_NAME_IF_EXISTS:quern-real-nvrtc>)
target_compile_definitions(test-portable-nbody PRIVATE
  QUERN_OCLGRIND_DRIVER="${QUERN_OCLGRIND_DRIVER}")
add_dependencies(test-portable-nbody quern-portable-nbody quern-portable-tensor)

add_subdirectory(tree)
