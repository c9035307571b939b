#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace tunable {

// The `name=value` and `name=[...]` pairs of a cuBLASLt log line. Each is taken once, so that those which
// nobody asked for can be found. Refusals throw UnusableRow.
class TraceFields {
 public:
  explicit TraceFields(std::string_view text);

  std::optional<std::string_view> find(std::string_view name);
  std::string_view word(std::string_view name);
  std::string_view word(std::string_view name, std::string_view otherwise);

  // Decimal or hexadecimal.
  std::int64_t number(std::string_view name);
  std::int64_t number(std::string_view name, std::int64_t otherwise);

  // The shim forwards a call that sets what it doesn't know, so there would be nothing to tune.
  void refuse_the_rest() const;

 private:
  struct Field {
    std::string_view name, value;
  };
  std::vector<Field> fields_;
};

}  // namespace tunable
