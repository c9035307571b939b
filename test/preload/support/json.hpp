#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tunable::test {

// Reads JSON without the cost of compiling its library into every test. Throws over a wrong name or type.
class Json {
 public:
  explicit Json(const std::string& text);

  bool has(const std::string& name) const;
  Json operator[](const std::string& name) const;
  std::vector<Json> items() const;
  std::vector<std::string> names() const;

  std::string text() const;
  double real() const;
  std::int64_t integer() const;

 private:
  explicit Json(std::shared_ptr<const nlohmann::json> value) : value_(std::move(value)) {}

  std::shared_ptr<const nlohmann::json> value_;
};

}  // namespace tunable::test
