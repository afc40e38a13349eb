target_sources(probpath PRIVATE file_endings.cpp)
target_sources(probpath PRIVATE
  arrow_rows.cpp formats.cpp layouts.cpp load_edges.cpp parquet.cpp text_rows.cpp text_shape.cpp
  checkpoint.cpp column_names.cpp fields.cpp folds.cpp line_reader.cpp node_finder.cpp output_file.cpp packed_graph.cpp
  pair_reader.cpp read_graph.cpp read_links.cpp read_patterns.cpp result_writer.cpp row_filter.cpp spellings.cpp
  split_table.cpp stored_file.cpp table_columns.cpp table_reader.cpp
  table_spec.cpp text.cpp visible.cpp row_buffer.cpp fold_folder.cpp)

# The library holds the text of the program that it runs for Parquet files.
file(READ parquet_worker.py parquet_worker)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS parquet_worker.py)
configure_file(parquet_settings.hpp.in parquet_settings.hpp @ONLY)
set_source_files_properties(parquet.cpp TARGET_DIRECTORY probpath
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
