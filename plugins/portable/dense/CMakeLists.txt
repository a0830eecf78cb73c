# Apart from the plugin, so that tests can run a GPU's tilings on any device.
add_library(quern-portable-dense-plans STATIC axpy_plan.cpp matmul_plan.cpp tilings.cpp)
target_include_directories(quern-portable-dense-plans PUBLIC
  ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR}/providers)
target_link_libraries(quern-portable-dense-plans PUBLIC quern::sdk)
set_target_properties(quern-portable-dense-plans PROPERTIES CXX_VISIBILITY_PRESET hidden)
# Nearly all of this code runs once, to trace a kernel.
target_compile_options(quern-portable-dense-plans PRIVATE -Og)

quern_bundled_plugin(portable-dense plugin.cpp)
target_link_libraries(quern-portable-dense PRIVATE quern-portable-dense-plans)
