# Defines OpenBLASLibrary::OpenBLASLibrary. CMake's FindBLAS gives no headers, and not every system
# ships OpenBLAS's own package file.
find_library(OpenBLASLibrary_FILE openblas)
find_path(OpenBLASLibrary_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-pthread openblas)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OpenBLASLibrary
  REQUIRED_VARS OpenBLASLibrary_FILE OpenBLASLibrary_INCLUDE_DIR)
if(OpenBLASLibrary_FOUND AND NOT TARGET OpenBLASLibrary::OpenBLASLibrary)
  add_library(OpenBLASLibrary::OpenBLASLibrary UNKNOWN IMPORTED)
  set_target_properties(OpenBLASLibrary::OpenBLASLibrary PROPERTIES
    IMPORTED_LOCATION ${OpenBLASLibrary_FILE}
    INTERFACE_INCLUDE_DIRECTORIES ${OpenBLASLibrary_INCLUDE_DIR})
endif()
