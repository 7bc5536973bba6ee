file(GLOB job_sources CONFIGURE_DEPENDS *.cpp)
add_library(kiln_job STATIC ${job_sources})
target_include_directories(kiln_job PUBLIC include)
target_link_libraries(kiln_job PUBLIC fmt::fmt kiln_device_headers PRIVATE kiln_common_headers cereal::cereal nlohmann_json::nlohmann_json xxhash)
