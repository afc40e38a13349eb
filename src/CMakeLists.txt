# Each folder depends only on those before it.
foreach(stage support sampling graph pattern io plan circuit cpu engine gradient classify learn explain report relational cli)
  add_subdirectory(${stage})
endforeach()
