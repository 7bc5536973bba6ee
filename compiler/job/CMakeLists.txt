add_library(kiln_job STATIC channel.cpp encoding.cpp files.cpp hash.cpp target.cpp)
target_include_directories(kiln_job PUBLIC include)
target_link_libraries(kiln_job PUBLIC fmt::fmt PRIVATE cereal::cereal xxhash)
