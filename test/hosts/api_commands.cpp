#include <dlfcn.h>

#include <vector>

#include "test/hosts/commands.hpp"

namespace tunable::host {
namespace {

// Declared here rather than taken from tunable.h, so that a change to the binary interface fails tests.
struct Result {
  const char *op, *params, *kernel;
  double time_ms;
};

template <typename Returned, typename... Arguments>
Returned call(const std::string& name, Arguments... arguments) {
  void* function = dlsym(RTLD_DEFAULT, ("tunable_" + name).c_str());
  if (function == nullptr) throw std::runtime_error("this process has no tunable_" + name);
  return reinterpret_cast<Returned (*)(Arguments...)>(function)(arguments...);
}

const char* or_null(const std::string& word) { return word == "NULL" ? nullptr : word.c_str(); }

void get_results(std::size_t capacity, Reply& reply) {
  // One more than the function is told of, to show that it stops.
  std::vector<Result> results(capacity + 1);
  reply.number("value", call<std::size_t>("get_results", capacity == 0 ? nullptr : results.data(), capacity));
  std::string list;
  for (const Result& result : results) {
    if (result.op == nullptr) break;
    list += list.empty() ? "" : ",";
    list += Reply()
                .text("op", result.op)
                .text("params", result.params)
                .text("kernel", result.kernel)
                .number("time_ms", result.time_ms)
                .line();
  }
  reply.json("results", "[" + list + "]");
}

void api(Words& words, Reply& reply) {
  const std::string name = words.next();
  if (name == "get_results") {
    get_results(words.next_integer(), reply);
  } else if (name == "get_stats") {
    reply.json("value", call<const char*>(name));
  } else if (name == "get_option") {
    reply.text("value", call<const char*>(name, or_null(words.next())));
  } else if (name == "get_filename" || name == "get_validators") {
    reply.text("value", call<const char*>(name));
  } else if (name == "set_option") {
    const std::string option = words.next();
    reply.number("value", call<int>(name, or_null(option), or_null(words.rest())));
  } else if (name == "set_filename") {
    const std::string path = words.next();
    reply.number("value", call<int>(name, or_null(path), static_cast<int>(words.next_integer())));
  } else if (name == "read_file") {
    reply.number("value", call<int>(name, or_null(words.next())));
  } else {
    const std::string argument = words.rest();
    reply.number("value", argument.empty() ? call<int>(name) : call<int>(name, std::stoi(argument)));
  }
  reply.text("last_error", call<const char*>("last_error"));
}

}  // namespace

void add_api_commands(Commands& commands) { commands["api"] = api; }

}  // namespace tunable::host
