#include <chrono>

#include "test/fakes/control.hpp"
#include "test/hosts/call.hpp"
#include "test/hosts/commands.hpp"
#include "test/hosts/named.hpp"

namespace tunable::host {
namespace {

class Job {
 public:
  explicit Job(Words& words)
      : problem_(words),
        operands_(problem_),
        call_(problem_.is_lt() ? lt_call(problem_, operands_) : classic_call(problem_, operands_)),
        stream_(stream_named(problem_.stream)) {}

  void configure(Words& words) {
    const std::string stream = words.text("stream", "");
    if (!stream.empty()) stream_ = stream_named(stream);
    call_->configure(stream_);
  }

  void call(Reply& reply) {
    const auto start = std::chrono::steady_clock::now();
    status_ = call_->make();
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    reply.number("status", status_).number("ms", taken.count());
    if (fake::present()) reply.text("launch", fake::last_gemm());
  }

  void reset() const {
    wait();
    operands_.reset_outputs();
  }

  void judge(Reply& reply) const {
    wait();
    std::uint64_t digest = 0;
    reply.text("fault", status_ == CUBLAS_STATUS_SUCCESS
                            ? operands_.find_fault(problem_.digests_one_column, digest)
                            : operands_.find_change());
    reply.text("bits", std::to_string(digest));
    reply.number("used_workspace", std::int64_t{operands_.used_workspace() ? 1 : 0});
  }

  std::string suggested() const { return call_->suggested(); }

  void judge_untouched(Reply& reply) const { reply.text("fault", operands_.find_change()); }

 private:
  // For this stream alone, so that work put on any other is found out.
  void wait() const { check(cuStreamSynchronize(stream_), "waiting for the product"); }

  Problem problem_;
  Operands operands_;
  std::unique_ptr<Call> call_;
  CUstream stream_;
  cublasStatus_t status_ = CUBLAS_STATUS_SUCCESS;
};

Job& job(Words& words) { return all<Job>().at(words.next()); }

void gemm(Words& words, Reply& reply) {
  const std::int64_t repeats = words.integer("repeat", 1);
  Job job(words);
  job.configure(words);
  for (std::int64_t i = 1; i < repeats; ++i) {
    Reply ignored;
    job.call(ignored);
  }
  if (repeats > 1) job.reset();
  job.call(reply);
  job.judge(reply);
}

}  // namespace

void add_product_commands(Commands& commands) {
  commands["gemm"] = gemm;
  commands["prepare"] = [](Words& words, Reply& reply) {
    const std::string name = words.next();
    all<Job>().erase(name);
    reply.text("suggested", all<Job>().obtain(name, words).suggested());
  };
  commands["configure"] = [](Words& words, Reply&) { job(words).configure(words); };
  commands["call"] = [](Words& words, Reply& reply) { job(words).call(reply); };
  commands["launch"] = [](Words& words, Reply& reply) {
    Job& chosen = job(words);
    chosen.configure(words);
    chosen.call(reply);
  };
  commands["check"] = [](Words& words, Reply& reply) { job(words).judge(reply); };
  commands["check_untouched"] = [](Words& words, Reply& reply) { job(words).judge_untouched(reply); };
  commands["reset"] = [](Words& words, Reply&) { job(words).reset(); };
  commands["set_stream"] = [](Words& words, Reply&) {
    check(cublasSetStream(handle_named("main"), stream_named(words.next())), "cublasSetStream");
  };
  commands["destroy_handle"] = [](Words& words, Reply&) { destroy_handle(words.next()); };
}

}  // namespace tunable::host
