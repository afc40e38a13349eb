target_sources(probpath PRIVATE
  calibration.cpp edges_section.cpp html.cpp report.cpp scores_section.cpp weights_section.cpp)
