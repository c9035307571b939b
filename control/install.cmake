# A tree that can be moved: nothing in it names the prefix. The folder is lib on every distribution,
# because the command finds the library at ../lib.
include(CMakePackageConfigHelpers)

target_include_directories(tunableshim INTERFACE $<INSTALL_INTERFACE:include>)
# A program that only calls cuBLAS refers to nothing here, and the linker would leave the library out.
target_link_options(tunableshim INTERFACE $<INSTALL_INTERFACE:LINKER:--no-as-needed>)

install(TARGETS tunableshim EXPORT tunableshim LIBRARY DESTINATION lib)
install(TARGETS tunable tunable-gpu RUNTIME DESTINATION bin)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/tunable.h DESTINATION include)

install(FILES ${PROJECT_SOURCE_DIR}/THIRD_PARTY.md DESTINATION share/doc/tunableshim)
# The notices of the very copies that were compiled in, where the system keeps them as Debian does.
foreach(package libspdlog-dev libfmt-dev nlohmann-json3-dev libxxhash-dev libcli11-dev libprotobuf-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/tunableshim/notices RENAME ${package} OPTIONAL)
endforeach()

set(package_folder lib/cmake/tunableshim)
install(EXPORT tunableshim NAMESPACE tunableshim:: FILE tunableshimConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tunableshimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tunableshimConfigVersion.cmake DESTINATION ${package_folder})

configure_file(${CMAKE_CURRENT_LIST_DIR}/tunableshim.pc.in tunableshim.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tunableshim.pc DESTINATION lib/pkgconfig)
