quern_add_kernel_tests(portable-dense gpu_tilings.cpp provider.cpp)
target_link_libraries(test-portable-dense PRIVATE quern-portable-dense-plans)
add_dependencies(test-portable-dense quern-portable-dense)
find_library(QUERN_OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
target_compile_definitions(test-portable-dense PRIVATE
  QUERN_OCLGRIND_DRIVER="${QUERN_OCLGRIND_DRIVER}")

if(TARGET quern-cuda)
  target_sources(test-portable-dense PRIVATE real_compiler.cpp)
  target_link_libraries(test-portable-dense PRIVATE quern-real-nvrtc)
endif()
