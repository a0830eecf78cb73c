quern_bundled_plugin(portable-lbm link_table.cpp plugin.cpp resident_block.cpp task_table.cpp
                     tiling.cpp)
target_include_directories(quern-portable-lbm PRIVATE ${PROJECT_SOURCE_DIR}/providers)
# Nearly all of this code runs once, to trace a kernel.
target_compile_options(quern-portable-lbm PRIVATE -Og)
