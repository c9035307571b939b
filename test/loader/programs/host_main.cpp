#include "test/loader/programs/scenarios.hpp"

std::map<std::string, tunable::test::Scenario>& tunable::test::scenarios() {
  static std::map<std::string, Scenario> all;
  return all;
}

int main(int count, char** arguments) {
  const auto& all = tunable::test::scenarios();
  if (count < 2 || !all.contains(arguments[1])) {
    std::fputs("usage: loader_host SCENARIO [ARGUMENT]\n", stderr);
    return 2;
  }
  all.at(arguments[1])(count > 2 ? arguments[2] : "");
}
