cmake_minimum_required(VERSION 3.18)
project(deixis C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Set CMAKE_PREFIX_PATH to an onnxruntime installation, or set these two variables.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)

# Static by default. Set BUILD_SHARED_LIBS=ON for a shared library or a DLL.
add_library(deixis deixis.c)
set_target_properties(deixis PROPERTIES DEFINE_SYMBOL DEIXIS_BUILD_DLL)
target_compile_features(deixis PRIVATE c_std_11)
target_include_directories(deixis PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(deixis SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(deixis PRIVATE ${ONNXRUNTIME_LIBRARY})

add_executable(parse parse.c platform.c)
target_compile_features(parse PRIVATE c_std_11)
target_link_libraries(parse PRIVATE deixis)
if(MINGW)
  target_link_options(parse PRIVATE -municode) # selects wmain, which MSVC does by default
endif()
