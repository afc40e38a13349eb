# Each folder depends only on those before it.
foreach(stage support sampling graph pattern io plan cpu engine classify cli)
  add_subdirectory(${stage})
endforeach()
