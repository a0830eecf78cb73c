add_library(quern-lbm-pictures STATIC
  canvas.cpp chart.cpp field_picture.cpp font.cpp legend.cpp section.cpp shaded_view.cpp
  slice_values.cpp smooth_bodies.cpp streamlines.cpp voxel_picture.cpp)
target_include_directories(quern-lbm-pictures PUBLIC ../..)
target_link_libraries(quern-lbm-pictures PUBLIC quern::formats PRIVATE fmt::fmt-header-only)
target_compile_options(quern-lbm-pictures PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(quern-lbm-pictures PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
