# The oracle takes millions of steps, so it is optimised, unlike the tests.
add_library(test-random-programs OBJECT expressions.cpp numbers.cpp oracle.cpp statements.cpp)
target_include_directories(test-random-programs PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test-random-programs PRIVATE quern_core_headers)
target_compile_options(test-random-programs PRIVATE -O1 -ffp-contract=off)

quern_add_kernel_tests(random agreement.cpp)
target_link_libraries(test-random PRIVATE test-random-programs)
target_compile_definitions(test-random PRIVATE QUERN_OCLGRIND_DRIVER="${QUERN_OCLGRIND_DRIVER}")
if(TARGET quern-cuda)
  target_link_libraries(test-random PRIVATE quern-cuda-context)
  target_compile_definitions(test-random PRIVATE REAL_NVRTC="${QUERN_NVRTC}")
endif()
