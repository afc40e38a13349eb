target_sources(probpath PRIVATE automaton.cpp compile.cpp parser.cpp pattern.cpp safety.cpp)
