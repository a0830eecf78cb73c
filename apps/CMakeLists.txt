add_subdirectory(quern)
if(QUERN_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
