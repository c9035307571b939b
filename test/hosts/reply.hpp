#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace tunable::host {

// A JSON object on one line.
class Reply {
 public:
  Reply& json(std::string_view name, std::string_view value) {
    members_.append(members_.empty() ? "\"" : ",\"").append(name).append("\":");
    for (const char c : value) members_ += c == '\n' ? ' ' : c;
    return *this;
  }

  Reply& number(std::string_view name, double value) {
    char digits[32];
    return json(name, std::string_view(digits, std::snprintf(digits, sizeof digits, "%.17g", value)));
  }

  Reply& text(std::string_view name, std::string_view value) {
    std::string quoted = "\"";
    for (const char c : value) {
      if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
      quoted += c == '\n' ? 'n' : static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
    return json(name, quoted + '"');
  }

  std::string line() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

}  // namespace tunable::host
