if(NOT TARGET quern-cuda)
  add_test(NAME "cuda: every test" COMMAND ${CMAKE_COMMAND} -E echo
           "SKIPPED: the cuda plugin was not built; it needs the CUDA toolkit")
  set_tests_properties("cuda: every test" PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
  return()
endif()

add_subdirectory(stand_in)

quern_add_tests(cuda availability.cpp context.cpp kernels.cpp providers.cpp
  real_compiler.cpp strictness.cpp)
target_link_libraries(test-cuda PRIVATE quern-cuda-stand-in quern-cuda-context quern::conformance)
find_library(QUERN_NVRTC nvrtc HINTS ${QUERN_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
find_library(QUERN_CUDA_STUB cuda HINTS ${QUERN_CUDA_INCLUDE_DIR}/..
  PATH_SUFFIXES lib64/stubs lib/stubs NO_DEFAULT_PATH)
target_compile_definitions(test-cuda PRIVATE
  REAL_NVRTC="${QUERN_NVRTC}" STUB_DRIVER="${QUERN_CUDA_STUB}")
foreach(plugin quern-cuda quern-cublas quern-tiled)
  if(TARGET ${plugin})
    add_dependencies(test-cuda ${plugin})
  endif()
endforeach()
