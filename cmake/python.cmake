# What goes into a wheel beside the Python source. pip builds this through scikit-build-core.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS python/bindings/*.cpp)
nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NOSTRIP ${binding_sources})
compile_in_units(_core)
target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)
target_link_libraries(_core PRIVATE cardumen_engine)
install(TARGETS _core DESTINATION cardumen COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS cardumen DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
