cmake_minimum_required(VERSION 3.20)
project(ExamplePlugin LANGUAGES CXX)

find_package(GraftPlugin CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)

add_library(example MODULE example.cpp)
target_link_libraries(example PRIVATE Graft::plugin Eigen3::Eigen)
