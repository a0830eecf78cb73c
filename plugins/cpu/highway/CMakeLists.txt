find_path(QUERN_HIGHWAY_INCLUDE_DIR hwy/highway.h)
quern_optional_part(highway FOUND QUERN_HIGHWAY_INCLUDE_DIR NEEDS "Highway (libhwy-dev)")

# Only the headers are used: libhwy calibrates a timer for milliseconds whenever it is loaded.
quern_bundled_plugin(highway
  axpy.cpp close_pairs.cpp direct_sum.cpp kernels.cpp plugin.cpp point_sums.cpp
  ../simd/instruction_set.cpp)
target_include_directories(quern-highway SYSTEM PRIVATE ${QUERN_HIGHWAY_INCLUDE_DIR})
target_compile_definitions(quern-highway PRIVATE HWY_IS_DEBUG_BUILD=0)
# It includes itself once for each instruction set.
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
