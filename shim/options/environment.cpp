#include "shim/options/environment.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"

namespace tunable {
namespace {

void read_variable(Environment& environment, std::string_view name, std::string_view value) {
  const auto found = find_option(name);
  if (!found.value) {
    environment.warnings.push_back(found.error);
    return;
  }
  const Option& option = **found.value;
  std::string& source = environment.sources[index_of(option)];
  // Other values are trimmed anyway, but a file's name may end in a space.
  if (option.type.path != nullptr && value.ends_with('\r')) {
    value.remove_suffix(1);
    environment.warnings.push_back(
        format("{} ends in a carriage return, which is left out of the path; save the file that sets it with "
               "Unix line endings",
               name));
  }
  // `VARIABLE= command` is how shells unset one for a moment, but an empty file name means "no file".
  if (trim(value).empty() && option.type.path == nullptr) return;
  if (source == option.variable()) return;  // It beats its alias.
  if (const std::string error = option.assign(environment.settings, value); !error.empty()) {
    environment.warnings.push_back(format("{} is ignored: {}", name, error));
  } else {
    source = name;
  }
}

}  // namespace

Environment read_environment(const char* const* variables) {
  Environment environment;
  for (; variables != nullptr && *variables != nullptr; ++variables) {
    std::string_view value = *variables;
    const std::string_view name = take_until(value, '=');
    if (name.starts_with("TUNABLE_")) read_variable(environment, name, value);
    if (name == "CUBLAS_WORKSPACE_CONFIG" && !value.empty())
      environment.settings.workspace_config_is_set = true;
  }
  return environment;
}

Environment read_environment() {
  if (getauxval(AT_SECURE) == 0) return read_environment(environ);
  // The default files would be in a working directory that the unprivileged user chose.
  Environment environment;
  environment.settings.filename.clear();
  environment.settings.untuned_filename.clear();
  environment.settings.cache_dir.clear();
  return environment;
}

}  // namespace tunable
