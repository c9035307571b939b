# Python can't start with a sanitized library preloaded.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND OR TUNABLE_SANITIZE)
  return()
endif()

set(changes PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin
            LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/test/fakes
            PYTHONPATH=set:${PROJECT_SOURCE_DIR}/control/python PYTHONDONTWRITEBYTECODE=set:1)
foreach(name control without_preload docs)
  set(launcher)
  if(name STREQUAL control)
    set(launcher $<TARGET_FILE:tunable> run --quiet --)
  endif()
  add_test(NAME "python: ${name}"
           COMMAND ${launcher} ${Python3_EXECUTABLE} -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR} -p test_${name}.py)
  set_tests_properties("python: ${name}" PROPERTIES LABELS python ENVIRONMENT_MODIFICATION "${changes}")
endforeach()
