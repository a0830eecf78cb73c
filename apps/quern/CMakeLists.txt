# Boost and fmt go into the program, so that it can be moved to a machine that lacks them.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG QUIET COMPONENTS program_options)
if(NOT TARGET Boost::program_options)
  set(Boost_USE_STATIC_LIBS OFF)
  find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
endif()
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_subdirectory(eval)
add_subdirectory(image)
add_subdirectory(lbm)
add_subdirectory(nbody)
add_executable(quern-command
  arguments.cpp checkpoints.cpp console.cpp help.cpp main.cpp session.cpp signals.cpp text_table.cpp
  subcommands/check.cpp subcommands/devices.cpp subcommands/doctor.cpp subcommands/plugins.cpp
  subcommands/modes.cpp subcommands/new.cpp subcommands/providers.cpp
  subcommands/bench.cpp subcommands/explain.cpp subcommands/run.cpp
  subcommands/fft.cpp subcommands/tune.cpp
  bench/bar_report.cpp bench/benchmarks.cpp bench/comparison.cpp bench/measurement.cpp
  bench/schedule.cpp bench/timing_jobs.cpp
  subcommands/solve.cpp convergence_plot.cpp linear_system.cpp
  given_job.cpp input_files.cpp sparse_operands.cpp
  promotion.cpp settings.cpp shapes.cpp output_files.cpp
  plot_parts.cpp subcommands/spectrum.cpp spectrum/analysis.cpp spectrum/plot.cpp
  spectrum/request.cpp spectrum/wording.cpp)
add_dependencies(quern-command quern-check)
target_include_directories(quern-command PRIVATE . ${PROJECT_SOURCE_DIR}/providers)
target_link_libraries(quern-command PRIVATE quern-eval quern-image quern-lbm quern-nbody quern::formats
  quern::conformance Threads::Threads Boost::program_options fmt::fmt-header-only nlohmann_json::nlohmann_json)
# `quern new` refuses the names of the bundled plugins. They are read from the sources, since this
# build may leave some out.
file(GLOB_RECURSE plugin_lists ${PROJECT_SOURCE_DIR}/plugins/CMakeLists.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plugin_lists})
set(bundled_names "")
foreach(plugin_list IN LISTS plugin_lists)
  file(READ ${plugin_list} text)
  string(REGEX MATCHALL "quern_bundled_plugin\\([ \n]*[a-z0-9_-]+" calls "${text}")
  list(TRANSFORM calls REPLACE ".*[( \n]" "")
  list(APPEND bundled_names ${calls})
endforeach()
list(JOIN bundled_names " " bundled_names)
target_compile_definitions(quern-command PRIVATE "QUERN_BUNDLED_PLUGINS=\"${bundled_names}\"")

# The command's own code is on no hot path, and takes half as long to compile this way.
target_compile_options(quern-command PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(quern-command PROPERTIES OUTPUT_NAME quern UNITY_BUILD_BATCH_SIZE 13)
quern_public_target(quern-command command)
