cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(language LANGUAGES ASC CXX)

add_library(shared SHARED fill.asc)
target_compile_definitions(shared PRIVATE LAUNCH=fill_shared SCALE=1)
add_library(static STATIC fill.asc)
target_compile_definitions(static PRIVATE LAUNCH=fill_static SCALE=10)

add_executable(demo main.cpp)
target_include_directories(demo PRIVATE $ENV{ASCEND_HOME_PATH}/include)
target_link_libraries(demo PRIVATE shared static tiling_api platform register m dl)
