add_subdirectory(unit)

add_library(sunder_faults MODULE faults/preload.cpp)
target_link_libraries(sunder_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(sunder_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                               CXX_VISIBILITY_PRESET default)

# Under the real library's name, so that sunder finds it already loaded.
add_library(lustreapi SHARED faults/lustre.cpp)
set_target_properties(lustreapi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/faults
                                           CXX_VISIBILITY_PRESET default SOVERSION 1)
add_dependencies(sunder_faults lustreapi)
