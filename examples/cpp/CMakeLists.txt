cmake_minimum_required(VERSION 3.24)
project(examples LANGUAGES CXX)

find_package(cardumen 0.1 REQUIRED)
foreach(name rastrigin own_algorithm)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE cardumen::cardumen)
endforeach()

add_executable(own_strategy own_strategy.cpp)
target_link_libraries(own_strategy PRIVATE cardumen::algorithms)
