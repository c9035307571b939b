// Whose files may be read and written. Anybody can leave a file or a link under a default name in a shared
// working directory, so such a name doesn't show that the user meant that file.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "shim/base/open_file.hpp"

namespace tunable {

enum class Trust : std::uint8_t {
  any_owner,  // The user named the file.
  own_files,  // It has a default name.
};

struct OtherUsersFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws OtherUsersFile if a file or a link is at `path`, and `trust` doesn't cover its owner. The user's own
// are those with the owner that a new file gets there. Root's count too, as in a container image, except
// where everybody writes.
void check_owner(const std::string& path, Trust trust);

// OpenFile::regular, with that check on the very file that was opened.
OpenFile open_trusted(const std::string& path, int flags, Trust trust);

}  // namespace tunable
