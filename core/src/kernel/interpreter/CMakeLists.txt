add_library(quern_interpreter OBJECT
  access_history.cpp
  checker.cpp
  control_flow.cpp
  engine.cpp
  lane_loops.cpp
  lanes.cpp
  listing.cpp
  memory.cpp
  plan.cpp
  ramp.cpp
  values.cpp)
set_target_properties(quern_interpreter PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(quern_interpreter PRIVATE ../..)
target_link_libraries(quern_interpreter PRIVATE quern_core_headers Boost::headers)
# These let loops become vector instructions, and change no result.
target_compile_options(quern_interpreter PRIVATE
  -fopenmp-simd -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
target_link_libraries(quern PRIVATE quern_interpreter)
