# Each folder depends only on those before it.
foreach(stage support sampling graph pattern io plan circuit cpu engine gradient classify learn explain report relational)
  add_subdirectory(${stage})
endforeach()
if(PROBPATH_CLI)
  add_subdirectory(cli)
endif()
