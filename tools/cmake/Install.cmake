# The executable finds its files from its own place, so the folders' names are fixed and the tree can be moved.
# A program that ships bundles needs only the `runtime` component.
include(CMakePackageConfigHelpers)
configure_file(tools/cmake/kiln.pc.in lib/pkgconfig/kiln.pc @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lib/cmake/kiln/kilnConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS kiln LIBRARY DESTINATION lib COMPONENT runtime)
install(FILES NOTICES.md DESTINATION share/doc/kiln COMPONENT runtime)
foreach(package llvm-22-dev libcli11-dev libcereal-dev nlohmann-json3-dev libfmt-dev libtbb-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/kiln/licences RENAME ${package}
          COMPONENT runtime OPTIONAL)
endforeach()

set_target_properties(kiln_tool PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS kiln_tool RUNTIME DESTINATION bin COMPONENT compiler)
install(FILES ${PROJECT_BINARY_DIR}/bin/kiln-c++ DESTINATION bin COMPONENT compiler)
install(DIRECTORY compiler/job/include/kiln devicelibs/include/kiln runtime/include/kiln DESTINATION include COMPONENT compiler)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig DESTINATION lib
        USE_SOURCE_PERMISSIONS COMPONENT compiler)
install(DIRECTORY ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/ DESTINATION lib/kiln/clang COMPONENT compiler
        PATTERN "*i386*" EXCLUDE)
install(DIRECTORY docs/ DESTINATION share/doc/kiln COMPONENT compiler)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TXZ)
  set(CPACK_PACKAGE_CONTACT "The Kiln project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_THREADS 0)
  set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
  set(CPACK_COMPONENT_COMPILER_DEPENDS runtime)
  # GCC 16's libstdc++ is in no package of Debian 12.
  set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "libc6, libfmt9, libtbb12, libxxhash0")
  set(CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS "libc6-dev, libmimalloc2.0, libzstd1, zlib1g")
  include(CPack)
endif()
