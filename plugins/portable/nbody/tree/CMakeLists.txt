quern_bundled_plugin(portable-nbody-tree plan.cpp plugin.cpp)
target_include_directories(quern-portable-nbody-tree PRIVATE ${PROJECT_SOURCE_DIR}/providers)
# Nearly all of this code runs once, to trace a kernel.
target_compile_options(quern-portable-nbody-tree PRIVATE -Og)
