#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

namespace tunable::host {

// The arguments of a command: plain words first, then NAME=VALUE pairs, of which the last of a name
// counts. Everything throws std::invalid_argument, so that a slip in a test can't go unnoticed.
class Words {
 public:
  explicit Words(std::string line) : line_(std::move(line)) {}

  std::string next();  // "" stands for an empty word.
  std::int64_t next_integer();
  std::string rest();  // All that is left, spaces and all.

  std::string text(const std::string& name, const std::string& otherwise);
  std::int64_t integer(const std::string& name, std::int64_t otherwise);
  double real(const std::string& name, double otherwise);

  // The first choice is the default.
  template <typename Value>
  Value choice(const std::string& name, std::initializer_list<std::pair<const char*, Value>> choices) {
    const std::string chosen = text(name, choices.begin()->first);
    for (const auto& [spelling, value] : choices) {
      if (chosen == spelling) return value;
    }
    throw std::invalid_argument("unknown " + name + ": " + chosen);
  }

  void expect_end() const;

 private:
  std::string line_;
  std::map<std::string, std::string> pairs_;
};

}  // namespace tunable::host
