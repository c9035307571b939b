#pragma once

#include <new>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "shim/base/format.hpp"
#include "tools/formats/input.hpp"
#include "tools/formats/problems.hpp"

namespace tunable {

// A tuning log has all of a problem's candidates on one line, so its lines can have no limit of their own.
inline std::string json_text(Input& input) { return input.text('{', "an entry"); }

// Gives `read` the document in a file. Where that is malformed, or lacks what `read` asks for, throws
// BadInput, which says that the file isn't `what`.
template <typename Read>
auto read_json(const std::string& path, std::string_view what, const Read& read) {
  Input input(path);
  try {
    return read(nlohmann::ordered_json::parse(json_text(input)));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.<kind>] <cause>"
    throw BadInput(format("{} isn't {}: {}", input.name(), what, message.substr(message.find(' ') + 1, 200)));
  } catch (const std::bad_alloc&) {
    throw BadInput(format("{} needs more memory than this process may have", input.name()));
  }
}

}  // namespace tunable
