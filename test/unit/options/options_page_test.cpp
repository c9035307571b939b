#include "shim/base/text.hpp"
#include "shim/options/option_table.hpp"
#include "test/catch.hpp"
#include "test/unit/support/scratch.hpp"

using namespace tunable;
using namespace tunable::testing;

namespace {

constexpr std::string_view marker = "<!-- The rest is generated from shim/options/option_table.hpp. -->\n";

std::string code(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? std::string("`, `") : std::string(1, c);
  return text.empty() ? "" : "`" + cell + "`";
}

std::string reference_tables() {
  std::string text;
  std::string_view group;
  for (const Option& option : option_table) {
    if (option.group != group) {
      text += format("\n## {}\n\n| Variable | Value | Default | Meaning |\n| --- | --- | --- | --- |\n",
                     option.group);
    }
    group = option.group;
    text += format("| `{}` | {} | {} | {}{} |\n", option.variable(), code(option.type.placeholder),
                   code(option.type.show(Settings())), option.help,
                   option.alias.empty() ? "" : format(" Also `TUNABLE_{}`.", to_upper(option.alias)));
  }
  return text;
}

}  // namespace

TEST_CASE("the options page matches the option table") {
  const std::string path = SOURCE_DIR "/docs/options.md";
  const std::string page = read_text(path);
  REQUIRE(contains(page, marker));
  const std::string expected = page.substr(0, page.find(marker) + marker.size()) + reference_tables();
  if (getenv("UPDATE_DOCS") != nullptr) write_text(path, expected);
  INFO("To regenerate it: UPDATE_DOCS=1 ctest --test-dir build -R 'options page'");
  CHECK((read_text(path) == expected));
}
