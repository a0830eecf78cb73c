quern_add_tests(formats archives.cpp arrays.cpp bodies.cpp images.cpp matrix_market.cpp numbers.cpp
  output_files.cpp tables.cpp checkpoints.cpp orbit_tables.cpp snapshots.cpp)
target_link_libraries(test-formats PRIVATE quern::formats)
