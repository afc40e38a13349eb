target_sources(probpath PRIVATE
  batch_run.cpp cpu_backend.cpp cpu_circuits.cpp kernels.cpp mask_store.cpp pair_search.cpp row_table.cpp simple_paths.cpp sweeper.cpp
  two_way_search.cpp)
