#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "shim/model/algorithm.hpp"
#include "shim/model/parsed.hpp"

namespace tunable {

// Algorithms never to run: rules separated by commas, each of conditions joined by '&', as in
// "id=66&splitk>1,id=24".
class DenyList {
 public:
  static Parsed<DenyList> parse(std::string_view text);

  bool denies(const Algorithm& algorithm) const;
  bool empty() const { return rules_.empty(); }
  const std::string& text() const { return text_; }
  bool operator==(const DenyList& other) const { return text_ == other.text_; }

 private:
  struct Condition {
    std::int32_t Algorithm::*member;
    bool if_less, if_equal, if_greater;
    std::int32_t value;
  };

  std::vector<std::vector<Condition>> rules_;
  std::string text_;
};

}  // namespace tunable
