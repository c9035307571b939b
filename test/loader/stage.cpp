#include "test/loader/stage.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "test/catch.hpp"

namespace tunable::test {

std::string Answers::operator[](const std::string& name) const {
  for (const std::string& line : lines_of(out)) {
    if (line.starts_with(name + "=")) return line.substr(name.size() + 1);
  }
  return "";
}

long number_in(const std::string& json, const std::string& pointer) {
  return nlohmann::json::parse(json).at(nlohmann::json::json_pointer(pointer)).get<long>();
}

// Without budgets, a loaded machine tunes what an idle one does.
Stage::Stage()
    : environment{{"TUNABLE_FILENAME", "results.csv"},
                  {"TUNABLE_STATS_FILE", "stats.json"},
                  {"TUNABLE_SEARCH", "heuristic"},
                  {"TUNABLE_SHAPE_BUDGET_MS", "0"},
                  {"TUNABLE_PROCESS_BUDGET_MS", "0"}} {}

Answers Stage::run_program(const std::vector<std::string>& arguments) const {
  Answers answers{
      run({arguments, folder.path(), environment, preload, {built("test/fakes"), loader_file("")}})};
  INFO(answers.describe());
  REQUIRE(answers.status == 0);
  REQUIRE_FALSE(contains(answers.err, "fake: misuse"));
  REQUIRE_FALSE(contains(answers.err, "Sanitizer"));  // A forked child's report doesn't change the status.
  return answers;
}

Answers Stage::play(const std::string& scenario, const std::string& argument) const {
  return run_program({loader_file("loader_host"), scenario, argument});
}

std::vector<std::string> Stage::signatures() const {
  std::vector<std::string> rows, validators;
  const std::string text = folder.read("results.csv");
  INFO(text);
  for (const std::string& line : lines_of(text)) {
    const auto fields = split(line, ',');
    REQUIRE(fields.size() >= 3);
    (fields[0] == "Validator" ? validators : rows).push_back(fields[0] + "," + fields[1]);
  }
  REQUIRE_FALSE(validators.empty());
  REQUIRE(std::count(validators.begin(), validators.end(), "Validator,GPU") == 1);
  std::sort(rows.begin(), rows.end());
  return rows;
}

}  // namespace tunable::test
