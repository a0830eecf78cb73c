quern_add_tests(formats archives.cpp arrays.cpp bodies.cpp images.cpp matrix_market.cpp numbers.cpp
  output_files.cpp tables.cpp checkpoints.cpp orbit_tables.cpp snapshots.cpp)
target_link_libraries(test-formats PRIVATE quern::formats)

quern_add_tests(flow-files flow_fields.cpp flow_pictures.cpp
  flow_case_mistakes.cpp flow_cases.cpp flow_geometry.cpp)
target_link_libraries(test-flow-files PRIVATE quern::formats quern-lbm-pictures)
