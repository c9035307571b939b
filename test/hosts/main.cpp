// An ordinary cuBLAS program that does as it is told, and answers each command with a line of JSON.

#include <iostream>

#include "test/hosts/commands.hpp"

namespace tunable::host {

void execute(const std::string& line, Reply& reply) {
  static const Commands commands = [] {
    Commands all;
    add_product_commands(all);
    add_stream_commands(all);
    add_api_commands(all);
    add_process_commands(all);
    add_thread_commands(all);
    return all;
  }();
  Words words(line);
  const auto command = commands.find(words.next());
  if (command == commands.end()) throw std::invalid_argument("unknown command: " + line);
  command->second(words, reply);
  words.expect_end();
}

namespace {

bool answer(const std::string& line) {
  Reply reply;
  bool succeeded = true;
  try {
    execute(line, reply);
  } catch (const std::exception& failure) {
    reply.text("failure", failure.what());
    succeeded = false;
  }
  std::cout << reply.line() + "\n" << std::flush;
  return succeeded;
}

}  // namespace
}  // namespace tunable::host

int main(int count, char** arguments) {
  bool succeeded = true;
  for (int i = 1; i < count; ++i) succeeded &= tunable::host::answer(arguments[i]);
  for (std::string line; count == 1 && std::getline(std::cin, line);)
    succeeded &= tunable::host::answer(line);
  return succeeded ? 0 : 1;
}
