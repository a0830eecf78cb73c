quern_add_kernel_tests(portable-tree cases.cpp clusters.cpp)
target_include_directories(test-portable-tree PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(test-portable-tree PRIVATE $<TARGET_NAME_IF_EXISTS:quern-real-nvrtc>)
target_compile_definitions(test-portable-tree PRIVATE
  QUERN_OCLGRIND_DRIVER="${QUERN_OCLGRIND_DRIVER}")
add_dependencies(test-portable-tree quern-portable-nbody-tree quern-portable-tensor)
