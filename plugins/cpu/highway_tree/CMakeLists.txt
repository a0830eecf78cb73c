find_path(QUERN_HIGHWAY_INCLUDE_DIR hwy/highway.h)
quern_optional_part(highway_tree FOUND QUERN_HIGHWAY_INCLUDE_DIR NEEDS "Highway (libhwy-dev)")

# Only Highway's headers are used, as in ../highway.
quern_bundled_plugin(highway-tree kernels.cpp plugin.cpp ../simd/instruction_set.cpp)
target_include_directories(quern-highway-tree SYSTEM PRIVATE ${QUERN_HIGHWAY_INCLUDE_DIR})
target_compile_definitions(quern-highway-tree PRIVATE HWY_IS_DEBUG_BUILD=0)
# Its loops over three axes must be unrolled.
target_compile_options(quern-highway-tree PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fpeel-loops>)
# It includes itself once for each instruction set.
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
