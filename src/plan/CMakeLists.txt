target_sources(probpath PRIVATE cost_model.cpp describe.cpp plan.cpp plan_builder.cpp planner.cpp compiled_pattern.cpp)
