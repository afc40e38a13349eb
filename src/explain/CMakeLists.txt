target_sources(probpath PRIVATE drawing.cpp explain.cpp likeliest_paths.cpp path_space.cpp terms.cpp wording.cpp)
