# The programs of docs/kernel-tutorial.md. Their kernels are compiled when they run, so optimising
# the programs would gain nothing.
foreach(name squares gelu sum race)
  add_executable(quern-sample-${name} ${name}.cpp)
  target_link_libraries(quern-sample-${name} PRIVATE quern::quern)
  target_compile_options(quern-sample-${name} PRIVATE -O0)
endforeach()

# The programs of docs/vision-regions.md, docs/solvers.md, docs/signals.md and docs/lbm-simulation.md.
foreach(name coins heat poisson wake)
  add_executable(quern-sample-${name} ${name}.cpp)
  target_link_libraries(quern-sample-${name} PRIVATE quern::quern)
  target_compile_options(quern-sample-${name} PRIVATE -Og)
  install(FILES ${name}.cpp DESTINATION share/quern/samples)
endforeach()
target_link_libraries(quern-sample-coins PRIVATE quern::formats)

# The programs of docs/hosting.md. They are built here only so that the linter sees them.
install(DIRECTORY hosts DESTINATION share/quern/samples)
if(QUERN_BUILD_TESTS)
  add_compile_options(-O0)
  add_subdirectory(hosts)
endif()
