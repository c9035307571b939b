#include "test/preload/support/json.hpp"

#include <nlohmann/json.hpp>

namespace tunable::test {

using Shared = std::shared_ptr<const nlohmann::json>;

Json::Json(const std::string& text) : value_(std::make_shared<nlohmann::json>(nlohmann::json::parse(text))) {}

bool Json::has(const std::string& name) const { return value_->contains(name); }

Json Json::operator[](const std::string& name) const { return Json(Shared(value_, &value_->at(name))); }

std::vector<Json> Json::items() const {
  std::vector<Json> all;
  for (const nlohmann::json& item : *value_) all.push_back(Json(Shared(value_, &item)));
  return all;
}

std::vector<std::string> Json::names() const {
  std::vector<std::string> all;
  for (const auto& item : value_->items()) all.push_back(item.key());
  return all;
}

std::string Json::text() const { return value_->get<std::string>(); }
double Json::real() const { return value_->get<double>(); }
std::int64_t Json::integer() const { return value_->get<std::int64_t>(); }

}  // namespace tunable::test
