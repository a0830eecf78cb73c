add_subdirectory(pictures)
add_library(quern-lbm OBJECT
  case_source.cpp folder.cpp forecast.cpp inspection.cpp job.cpp run.cpp summary.cpp
  ../subcommands/lbm.cpp)
target_link_libraries(quern-lbm PRIVATE quern-lbm-pictures fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_compile_options(quern-lbm PRIVATE $<$<CONFIG:Release>:-O1>)
