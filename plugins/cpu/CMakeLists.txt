add_subdirectory(eigen)
add_subdirectory(highway)
add_subdirectory(openblas)
