add_library(quern-nbody OBJECT
  body_checks.cpp driver.cpp events.cpp force_expression.cpp job.cpp journal.cpp method.cpp
  origin.cpp run.cpp span.cpp summary.cpp ../subcommands/nbody.cpp
  density_map.cpp density_plot.cpp orbit_plot.cpp panel.cpp plot.cpp projection.cpp tracks.cpp)
target_include_directories(quern-nbody PRIVATE ..)
target_link_libraries(quern-nbody PRIVATE quern::formats fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_compile_options(quern-nbody PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(quern-nbody PROPERTIES UNITY_BUILD_BATCH_SIZE 24)
