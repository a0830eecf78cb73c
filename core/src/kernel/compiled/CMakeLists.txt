add_library(quern_compiled OBJECT
  c_compiler.cpp
  c_definitions.cpp
  c_entry.cpp
  c_functions.cpp
  c_maths.cpp
  c_source.cpp
  divergence.cpp
  engine.cpp
  gang_memory.cpp
  gang_values.cpp
  instruction_set.cpp
  shared_library.cpp
  vectorise.cpp)
set_target_properties(quern_compiled PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(quern_compiled PRIVATE ../..)
target_link_libraries(quern_compiled PRIVATE quern_core_headers Boost::headers)
# It spends its time waiting for the C compiler.
target_compile_options(quern_compiled PRIVATE -Os)
target_link_libraries(quern PRIVATE quern_compiled)
