quern_add_kernel_tests(portable-lbm blocks.cpp schedules.cpp
  ${PROJECT_SOURCE_DIR}/plugins/portable/lbm/tiling.cpp)
target_include_directories(test-portable-lbm PRIVATE
  ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR}/providers)
target_link_libraries(test-portable-lbm PRIVATE $<TARGET_NAME_IF_EXISTS:quern-real-nvrtc>)
target_compile_definitions(test-portable-lbm PRIVATE
  QUERN_OCLGRIND_DRIVER="${QUERN_OCLGRIND_DRIVER}")
add_dependencies(test-portable-lbm quern-portable-lbm quern-portable-tensor)
