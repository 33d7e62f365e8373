cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

find_package(manywing 0.1 REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE manywing::manywing)
add_executable(in_memory in_memory.cpp)
target_link_libraries(in_memory PRIVATE manywing::manywing)
