// Making and listing folders.
#pragma once

#include <string>
#include <vector>

namespace tunable {

// $XDG_CACHE_HOME, or else ~/.cache; empty without a home.
std::string cache_home();

// Makes the missing folders above a file. Throws std::runtime_error, with the cause. Other programs keep
// secrets in the `cache_home`, so that one is made private.
void make_folders_for(const std::string& path);

// The names of what a folder holds, sorted; none if it is missing. Throws likewise if it can't be listed.
std::vector<std::string> names_in(const std::string& folder);

bool is_folder(const std::string& path);

}  // namespace tunable
