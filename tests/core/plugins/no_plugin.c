int from_missing_library(void) { return 1; }
