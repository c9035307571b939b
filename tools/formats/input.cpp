#include "tools/formats/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"

namespace tunable {
namespace {

constexpr std::size_t head_size = 256 * kib;

}  // namespace

Input::Input(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  if (path != "-") file_ = OpenFile(path, O_RDONLY);
  read_up_to(head_size);
}

int Input::descriptor() const { return is_standard_input() ? STDIN_FILENO : file_.descriptor(); }

void Input::read_up_to(std::size_t size) {
  char block[64 * kib];
  while (head_.size() < size) {
    const ssize_t count = ::read(descriptor(), block, sizeof block);
    if (count == 0) return;
    if (count < 0 && errno != EINTR) throw_file_error("read", name_, errno);
    if (count > 0) head_.append(block, count);
  }
}

LineReader Input::lines(std::int64_t size_limit) {
  return LineReader::resuming(name_, descriptor(), std::move(head_), size_limit);
}

bool Input::read_more() {
  struct stat status {};
  if (fstat(descriptor(), &status) != 0) throw_file_error("read", name_, errno);
  const std::size_t held = head_.size();
  if (std::max<std::int64_t>(status.st_size, std::ssize(head_)) > largest_file)
    throw std::runtime_error(format("{} is larger than the limit of {}", name_, size_text(largest_file)));
  head_.reserve(status.st_size);  // Growing by doubling would take three times as much.
  read_up_to(held + head_size);
  return head_.size() > held;
}

std::string Input::bytes() {
  while (read_more()) {
  }
  return std::move(head_);
}

std::string Input::text(char separator, std::string_view part) {
  std::size_t start = 0;
  do {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = head_.find(separator, start);
      if (std::min(end, head_.size()) - start > longest_skipped_line) {
        throw std::runtime_error(
            format("{}: {} is longer than the limit of {}", name_, part, size_text(longest_skipped_line)));
      }
      if (end != std::string::npos) start = end + 1;
    }
  } while (read_more());
  return to_utf8(name_, std::move(head_));
}

}  // namespace tunable
