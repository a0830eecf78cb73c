quern_bundled_plugin(tiled axpy.cpp direct_sum.cpp plugin.cpp)
