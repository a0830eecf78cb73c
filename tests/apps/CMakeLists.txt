# The tests here are pytest's. This plugin stands for a third party's.
quern_add_plugin(test-outsider outsider_plugin.cpp)
target_compile_options(test-outsider PRIVATE -O0)
set_target_properties(test-outsider PROPERTIES
  OUTPUT_NAME outsider LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/outsider)
