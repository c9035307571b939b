#include "test/hosts/words.hpp"

namespace tunable::host {

std::string Words::next() {
  line_.erase(0, line_.find_first_not_of(' '));
  if (line_.empty()) throw std::invalid_argument("a word is missing");
  const std::string word = line_.substr(0, line_.find(' '));
  line_.erase(0, line_.find_first_not_of(' ', word.size()));
  return word == "\"\"" ? "" : word;
}

std::int64_t Words::next_integer() { return std::stoll(next()); }

std::string Words::rest() { return std::exchange(line_, ""); }

std::string Words::text(const std::string& name, const std::string& otherwise) {
  while (!line_.empty()) {
    const std::string word = next();
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) throw std::invalid_argument("not NAME=VALUE: " + word);
    pairs_[word.substr(0, equals)] = word.substr(equals + 1);
  }
  const auto pair = pairs_.extract(name);
  return pair ? pair.mapped() : otherwise;
}

std::int64_t Words::integer(const std::string& name, std::int64_t otherwise) {
  const std::string value = text(name, "");
  if (value.empty()) return otherwise;
  return std::stoll(value) << (value.ends_with("MiB") ? 20 : 0);
}

double Words::real(const std::string& name, double otherwise) {
  const std::string value = text(name, "");
  return value.empty() ? otherwise : std::stod(value);
}

void Words::expect_end() const {
  if (!line_.empty()) throw std::invalid_argument("unexpected: " + line_);
  if (!pairs_.empty()) throw std::invalid_argument("unknown name: " + pairs_.begin()->first);
}

}  // namespace tunable::host
