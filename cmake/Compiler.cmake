# Language levels, flags, and whether this build has a GPU back end.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The same objects go into the program and into modules. Hidden symbols keep their calls direct.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)

find_program(CCACHE ccache)
if(CCACHE)
  # Without this setting, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

if(SUNDER_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(SUNDER_CUDA AND CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
endif()
if(nvcc_version MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12)
  # Hopper is also kept as PTX, which cards without code of their own compile when they load it.
  set(generations 75-real 80-real 90)
  if(CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.8)
    list(APPEND generations 100-real 120-real) # Blackwell in servers, and in workstations
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${generations}" CACHE STRING "GPU generations to build for")
  enable_language(CUDA)
  # Hopper's fastest instructions need the target 90a, which later cards cannot run. Older CMake
  # refuses that name until here.
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90$" "90a-real;90-virtual")
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90-real$" "90a-real")
  set(CMAKE_CUDA_STANDARD 20)
  # CMake before 3.25.2 does not know that nvcc has this flag.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  # fmt 9 turns constexpr off for nvcc, and then does not compile as C++20.
  string(APPEND CMAKE_CUDA_FLAGS " --expt-relaxed-constexpr -DFMT_USE_CONSTEXPR=1")
  set(SUNDER_HAS_CUDA 1)
else()
  message(STATUS "sunder: no CUDA Toolkit 12 or newer in use, so this build runs on the CPU only")
  set(SUNDER_HAS_CUDA 0)
endif()

# Contraction is off so that a * b + c rounds the same way on every CPU.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off>"
                    "$<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>")
# GCC 12 sees overlaps in ordinary std::string code (its bug 105651).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict;-Wno-stringop-overflow;-Wno-array-bounds>")
endif()
if(SUNDER_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>)
endif()
if(SUNDER_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-g1;-fsanitize=${SUNDER_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${SUNDER_SANITIZE})
endif()
