# Each folder depends only on those before it.
set(stages support sampling graph pattern io plan circuit cpu engine gradient)
# Sanitizer builds test only those, and the rest would take as long again to compile.
if(NOT PROBPATH_ENGINE_ONLY)
  list(APPEND stages classify learn explain report relational)
endif()
foreach(stage ${stages})
  add_subdirectory(${stage})
endforeach()
if(PROBPATH_CLI)
  add_subdirectory(cli)
endif()
