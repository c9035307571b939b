#include "test/preload/support/host.hpp"

#include <stdexcept>
#include <utility>

#include "test/catch.hpp"
#include "test/preload/runner/text.hpp"

namespace tunable::test {
namespace {

// On a GPU, other tests' tuning would disturb this one's.
Json ask_in_turn(Host& host, const std::string& command) {
  const GpuLock turn("tuning", GpuLock::Kind::exclusive);
  return host.ask(command);
}

void check_right(const std::string& what, std::int64_t status, const std::string& fault) {
  INFO(what);
  CHECK(status == 0);
  CHECK(fault == std::string());
}

}  // namespace

std::int64_t field(const std::string& words, const std::string& name) {
  for (const std::string& word : split(words, ' ')) {
    if (word.starts_with(name + "=")) return std::stoll(word.substr(name.size() + 1), nullptr, 0);
  }
  throw std::runtime_error("no " + name + " in: " + words);
}

Host::Host(const Workplace& place, const Environment& environment)
    : place_(place), process_(place.host_command(environment)) {
  const Json loaded = ask("libraries");
  for (const char* library : {"cuda", "cublas", "cublasLt"}) {
    INFO(loaded[library].text());
    REQUIRE(loaded[library].text().starts_with(built("test/fakes/")) == on_fakes());
  }
  REQUIRE(loaded["shim"].text() == (place.preload.empty() ? "" : shim_library()));
  // Starting CUDA takes a second, which needn't keep other tests waiting for their turn.
  if (!on_fakes()) ask("stream main");
}

Host::~Host() {
  if (must_end_cleanly_ && std::uncaught_exceptions() == 0) finish();
}

const Finished& Host::finish() {
  const Finished& end = process_.wait();
  if (std::exchange(must_end_cleanly_, false)) {
    INFO(end.describe());
    CHECK(end.status == 0);
    CHECK(lines_with(end.err, "misuse").empty());
  }
  return end;
}

Json Host::answer() {
  std::optional<std::string> line = process_.read_line();
  while (line && line->starts_with(" ** On entry")) line = process_.read_line();  // From the real cuBLAS.
  if (!line) throw std::runtime_error("the host ended: " + process_.so_far().describe());
  Json reply(*line);
  if (reply.has("failure")) throw std::runtime_error(*line + "\n" + process_.so_far().err);
  is_behind_ |= reply.has("status");
  return reply;
}

Json Host::ask(const std::string& command) {
  tell(command);
  try {
    return answer();
  } catch (const std::exception& failure) {
    throw std::runtime_error(command + ": " + failure.what());
  }
}

void Host::catch_up(Product& product) {
  is_behind_ = false;
  if (place_.preload.empty()) return;
  const Json now = stats();
  for (const std::string& reason : now["reasons"].names()) {
    const std::int64_t calls = now["reasons"][reason].integer();
    for (std::int64_t& seen = calls_[reason]; seen < calls; ++seen) {
      if (product.reason.size() < 100) product.reason += (product.reason.empty() ? "" : "+") + reason;
    }
  }
  for (const Json& entry : now["signatures"].items()) {
    const std::string signature = entry["op"].text() + "," + entry["params"].text();
    const std::int64_t calls = entry["calls"].integer();
    if (std::exchange(calls_[signature + std::to_string(entry["device"].integer())], calls) == calls)
      continue;
    product.signature = signature;
    product.kernel = entry["kernel"].text();
  }
}

Product Host::observe(const std::string& command) {
  if (Product earlier; is_behind_) catch_up(earlier);
  const Json reply = ask_in_turn(*this, command);
  Product product{reply["status"].integer(), reply["ms"].real()};
  if (reply.has("launch")) product.launch = reply["launch"].text();
  if (reply.has("fault")) {
    product.fault = reply["fault"].text();
    product.bits = reply["bits"].text();
  }
  catch_up(product);
  return product;
}

Product Host::gemm(const std::string& problem) {
  Product product = observe("gemm " + problem);
  check_right(problem + ": " + product.reason + ", " + product.kernel, product.status, product.fault);
  return product;
}

Product Host::gemm_switched_off(const std::string& problem) {
  api("disable");
  Product product = gemm(problem);
  api("enable 1");
  return product;
}

void Host::gemm_unobserved(const std::string& problem) {
  const Json reply = ask_in_turn(*this, "gemm " + problem);
  check_right(problem, reply["status"].integer(), reply["fault"].text());
}

Product Host::settle(const std::string& problem) {
  Product product = gemm(problem);
  for (int call = 2; call <= 8 && !on_fakes() && product.reason == "disturbed"; ++call)
    product = gemm(problem);
  return product;
}

void Host::check(const std::string& job) { check_right(job, 0, ask("check " + job)["fault"].text()); }

void Host::set(const std::string& option, const std::string& value) {
  const Json reply = ask("api set_option " + option + " " + value);
  if (reply["value"].integer() != 1) throw std::runtime_error(reply["last_error"].text());
}

std::string Host::file_with(const std::string& problem, const std::string& plan) {
  const std::int64_t was_tuning = api("tuning_is_enabled");
  api("tuning_disable");
  const std::string signature = gemm(problem).signature;
  api("tuning_enable " + std::to_string(was_tuning));
  std::string file = ask("api get_validators")["value"].text();
  if (!file.ends_with("\n")) file += "\n";
  return file + signature + "," + plan + ",0\n";
}

void Host::force(const std::string& problem, const std::string& plan) {
  // A file is read once, so each needs a new name.
  const std::string name = "override" + std::to_string(place_.names().size()) + ".csv";
  place_.write(name, file_with(problem, plan));
  set("tuning_override_file", name);
}

std::vector<std::string> Host::warnings() {
  if (must_end_cleanly_) ask("libraries");  // Whatever it printed before this answer has now arrived.
  std::vector<std::string> lines = lines_with(process_.so_far().err, "tunableshim: ");
  std::erase_if(lines, [](const std::string& line) { return contains(line, "tunableshim: tuning "); });
  return lines;
}

}  // namespace tunable::test
