target_sources(probpath PRIVATE no_toolkit.cpp)
