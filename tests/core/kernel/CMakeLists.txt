add_subdirectory(language)
add_subdirectory(compiled)
add_subdirectory(interpreter)
add_subdirectory(tuning)
