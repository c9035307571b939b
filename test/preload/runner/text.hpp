#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tunable::test {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// A separator at the very end adds no empty piece.
std::vector<std::string> split(std::string_view text, char separator);

inline std::vector<std::string> lines_of(std::string_view text) { return split(text, '\n'); }

std::vector<std::string> lines_with(std::string_view text, std::string_view part);

// Throws std::runtime_error if `from` is absent.
std::string replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace tunable::test
