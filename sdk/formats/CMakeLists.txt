find_package(ZLIB 1.2.9 REQUIRED)

add_library(quern_formats STATIC
  array.cpp array_input.cpp encoding.cpp extension.cpp input_file.cpp npy.cpp npy_header.cpp
  npz.cpp number.cpp output_file.cpp records.cpp table.cpp table_layout.cpp table_sample.cpp
  table_writer.cpp text.cpp zip_directory.cpp zip_member.cpp zip_writer.cpp
  gzip.cpp line_blocks.cpp matrix/entries.cpp matrix/limits.cpp matrix/market_header.cpp
  matrix/market_lines.cpp matrix/market_reader.cpp matrix/market_writer.cpp matrix/sparse.cpp
  matrix/sparse_npz.cpp
  audio/audio.cpp audio/sound_file.cpp series/array_series.cpp series/columns.cpp
  series/date_grid.cpp series/dates.cpp series/series.cpp series/table_series.cpp
  series/time_columns.cpp series/time_grid.cpp
  image/absent_libraries.cpp image/fitting.cpp image/hyperstack.cpp image/page_sink.cpp image/pages.cpp
  shared_library.cpp image/upright.cpp image/reader.cpp image/writer.cpp image/npy_pages.cpp
  image/png_writer.cpp image/tiff_writer.cpp image/pnm_header.cpp image/pnm_reader.cpp
  image/pnm_writer.cpp image/fits_unit.cpp image/fits_reader.cpp image/fits_tiles.cpp
  image/fits_tile_checks.cpp image/fits_writer.cpp
  checkpoint_reader.cpp checkpoint_writer.cpp bodies/bodies_file.cpp bodies/column_units.cpp
  bodies/headings.cpp bodies/orbits.cpp bodies/reader.cpp bodies/rows.cpp bodies/writer.cpp
  bodies/snapshots.cpp bodies/vtk.cpp growing_file.cpp vtk_xml.cpp)
target_sources(quern_formats PRIVATE flow/aerofoil.cpp flow/mask.cpp flow/stl.cpp
  flow/field_files.cpp flow/flow_log.cpp flow/flow_series.cpp)
target_include_directories(quern_formats PRIVATE .)
target_link_libraries(quern_formats PUBLIC quern::quern quern::sdk PRIVATE ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_target_properties(quern_formats PROPERTIES UNITY_BUILD_BATCH_SIZE 21
  QUERN_PKG_CONFIG_LIBS "-lz -ldl")
quern_public_target(quern_formats formats)
add_subdirectory(flow/cases)

# quern_image_library(<name> <package> <version> <what to install> <source>...)
#
# Only the library's headers are used. It is not linked, but opened at first use.
function(quern_image_library name package version needs)
  find_package(${package} ${version} QUIET)
  quern_optional_part(${name} FOUND ${package}_FOUND NEEDS ${needs})
  target_sources(quern_formats PRIVATE ${ARGN})
  target_include_directories(quern_formats SYSTEM PRIVATE ${${package}_INCLUDE_DIRS})
  target_compile_definitions(quern_formats PRIVATE QUERN_HAS_${package})
endfunction()

quern_image_library(png PNG 1.6.32 libpng-dev image/png_reader.cpp)
quern_image_library(jpeg JPEG 62 libjpeg-dev image/jpeg_reader.cpp image/jpeg_writer.cpp)
quern_image_library(tiff TIFF 4.5 "libtiff-dev 4.5" image/tiff_file.cpp image/tiff_layout.cpp
  image/tiff_samples.cpp image/tiff_reader.cpp)
