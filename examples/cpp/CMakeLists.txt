cmake_minimum_required(VERSION 3.24)
project(rastrigin LANGUAGES CXX)

find_package(cardumen 0.1 REQUIRED)
add_executable(rastrigin rastrigin.cpp)
target_link_libraries(rastrigin PRIVATE cardumen::cardumen)
