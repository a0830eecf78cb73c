quern_add_tests(cpu highway.cpp highway_fft.cpp highway_forces.cpp highway_tree.cpp
                products.cpp highway_vision_chain.cpp)
target_link_libraries(test-cpu PRIVATE quern::conformance)
add_subdirectory(sparse)

if(TARGET quern-fftw)
  quern_add_tests(fftw fftw.cpp)
  # It plays a program that uses FFTW itself.
  target_include_directories(test-fftw SYSTEM PRIVATE ${QUERN_FFTW_INCLUDE_DIR})
  target_link_libraries(test-fftw PRIVATE ${QUERN_FFTW_fftw3f_threads} ${QUERN_FFTW_fftw3f} Threads::Threads)
  add_dependencies(test-fftw quern-fftw quern-probe)
else()
  add_test(NAME "fftw: every test" COMMAND ${CMAKE_COMMAND} -E echo
           "SKIPPED: the fftw plugin was not built")
  set_tests_properties("fftw: every test" PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
endif()
