target_sources(probpath PRIVATE counter.cpp device_choice.cpp engine.cpp interval.cpp pair_list.cpp query.cpp refusals.cpp source_sets.cpp
  tolerance.cpp)
