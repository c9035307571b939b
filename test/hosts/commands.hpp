#pragma once

#include <functional>
#include <map>
#include <string>

#include "test/hosts/reply.hpp"
#include "test/hosts/words.hpp"

namespace tunable::host {

using Commands = std::map<std::string, std::function<void(Words&, Reply&)>>;

void add_product_commands(Commands& commands);
void add_stream_commands(Commands& commands);
void add_api_commands(Commands& commands);
void add_process_commands(Commands& commands);
void add_thread_commands(Commands& commands);

// Runs one line on this thread. Throws if the command fails.
void execute(const std::string& line, Reply& reply);

}  // namespace tunable::host
