# The C++ library, which shows nothing of the engine or its dependencies, and its CMake package.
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

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cardumen)
install(TARGETS cardumen_library EXPORT cardumen)
install(DIRECTORY include/cardumen TYPE INCLUDE)
install(EXPORT cardumen NAMESPACE cardumen:: FILE cardumen-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(cardumen-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cardumen-config-version.cmake DESTINATION ${package_folder})
