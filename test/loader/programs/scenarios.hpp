#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <map>
#include <string>
#include <string_view>

#include "test/fakes/control.hpp"
#include "test/loader/programs/plugin.hpp"

// `loader_host NAME [ARGUMENT]` plays one scenario, and prints what it saw as name=value lines.
namespace tunable::test {

using Scenario = void (*)(const std::string& argument);
std::map<std::string, Scenario>& scenarios();

#define SCENARIO(name)                                                          \
  static void name(const std::string&);                                         \
  static const bool name##_is_listed = scenarios().emplace(#name, name).second; \
  static void name([[maybe_unused]] const std::string& argument)

inline void say(const std::string& name, std::string_view value) {
  std::printf("%s=%.*s\n", name.c_str(), static_cast<int>(value.size()), value.data());
  std::fflush(stdout);  // Or a forked child would print it again.
}

inline void say(const std::string& name, long value) { say(name, std::to_string(value)); }

// Calls `tunable_<name>` in `library`.
template <typename Result = void, typename... Arguments>
Result api_in(void* library, const std::string& name, Arguments... arguments) {
  void* function = dlsym(library, ("tunable_" + name).c_str());
  if (!function) std::abort();
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

template <typename Result = void, typename... Arguments>
Result api(const std::string& name, Arguments... arguments) {
  return api_in<Result>(RTLD_DEFAULT, name, arguments...);
}

}  // namespace tunable::test
