quern_bundled_plugin(portable-nbody plugin.cpp)
target_include_directories(quern-portable-nbody PRIVATE ${PROJECT_SOURCE_DIR}/providers)

add_subdirectory(tree)
