# The C++ library, which shows none of its dependencies, and its CMake package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(GLOB library_sources CONFIGURE_DEPENDS src/api/cpp/*.cpp)
add_library(cardumen_library SHARED ${library_sources})
add_library(cardumen::cardumen ALIAS cardumen_library)
compile_in_units(cardumen_library)
set_target_properties(cardumen_library PROPERTIES
  OUTPUT_NAME cardumen EXPORT_NAME cardumen VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(cardumen_library PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(cardumen_library PUBLIC cxx_std_20)
target_link_libraries(cardumen_library PRIVATE cardumen_commands)

file(CONFIGURE OUTPUT exports.map CONTENT "{ global: _ZN8cardumen*; _ZNK8cardumen*; _ZT[ISV]N8cardumen*; local: *; };")
target_link_options(cardumen_library PRIVATE -Wl,--version-script=${PROJECT_BINARY_DIR}/exports.map -Wl,-Bsymbolic-functions)

# The interface that the built-in algorithms are written with.
set(engine_headers ${CMAKE_INSTALL_INCLUDEDIR}/cardumen/engine)
add_library(cardumen_algorithms INTERFACE)
add_library(cardumen::algorithms ALIAS cardumen_algorithms)
set_target_properties(cardumen_algorithms PROPERTIES EXPORT_NAME algorithms)
target_include_directories(cardumen_algorithms INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:${engine_headers}>)
target_link_libraries(cardumen_algorithms INTERFACE cardumen_library)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cardumen)
install(TARGETS cardumen_library cardumen_algorithms EXPORT cardumen)
install(DIRECTORY src/algorithms src/compiler src/problem src/runtime src/support DESTINATION ${engine_headers}
        FILES_MATCHING PATTERN *.hpp)
install(DIRECTORY include/cardumen TYPE INCLUDE)
install(EXPORT cardumen NAMESPACE cardumen:: FILE cardumen-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(cardumen-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cardumen-config-version.cmake DESTINATION ${package_folder})
