# Where both programs find their installation and keep their temporary files.
add_library(tunable_places STATIC installation.cpp scratch_folder.cpp)
target_link_libraries(tunable_places PUBLIC tunable_store)
