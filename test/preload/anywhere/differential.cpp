// Every kind of plan against the host's fp64 reference, on seeded random problems. Each product runs eagerly,
// in a graph between others, and beside others on threads, and must give the same bits each time. The host
// fills padding with NaN, and finds any write outside an output. TUNABLESHIM_TEST_SEED draws other problems.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <span>

#include "test/preload/anywhere/dice.hpp"

namespace tunable::test {
namespace {

struct Case {
  std::string problem, plan, signature;
  std::set<std::string> bits;
};

struct Source {
  std::string kind;
  std::function<Case(Dice&)> draw;
};

const std::vector<std::string> any_op{"NN", "NT", "TN", "TT"}, halves{"bf16", "fp16"};

// clang-format off
const Source sources[] = {
  {"Default", [](Dice& dice) { return Case{dice.any_problem(), "Default"}; }},
  {"Algorithm", [](Dice& dice) {
     return Case{dice.aligned_problem(),
                 dice.plan_of("Algorithm id=66 stages=35 custom=1 splitk=1 reduction=0 swizzle=0 inner=0",
                              {{"tile", {"10", "15", "18", "20"}}, {"cluster", {"3"}}})}; }},
  {"Restaged", [](Dice& dice) {
     return Case{dice.any_problem(),
                 dice.plan_of("Restaged", {{"m", {"keep", "pad"}}, {"n", {"keep", "pad"}}, {"k", {"keep", "pad"}}}) +
                     dice.one_of({"", "", " panel_m=32", " panel_n=24", " panel_batch=1"})}; }},
  {"Interleaved", [](Dice& dice) {
     return Case{dice.interleavable_problem(), dice.plan_of("Interleaved", {{"grain", {"16", "32", "64", "128"}}})}; }},
  {"Folded", [](Dice& dice) {
     const auto [problem, plan] = dice.foldable_problem_and_plan();
     return Case{problem, plan}; }},
  {"Direct", [](Dice& dice) {
     return Case{dice.below(2) == 0 ? dice.fresh().unstrided_problem() : dice.thin_problem(),
                 dice.direct_plan()}; }},
  {"Split", [](Dice& dice) {
     return Case{dice.thin_problem(true), dice.plan_of("Split", {{"parts", {"3", "4", "7", "20"}}})}; }},
  {"Transposed", [](Dice& dice) {
     return Case{dice.below(3) == 0 ? dice.integer_problem() : dice.any_problem(),
                 dice.plan_of("Transposed", {{"inputs", {"a", "b", "both"}}})}; }},
  {"Symmetric", [](Dice& dice) {
     return Case{dice.symmetric_problem(), dice.plan_of("Symmetric", {{"levels", {"1", "2", "3", "4"}}})}; }},
  {"Buffered", [](Dice& dice) {
     if (dice.below(3) == 0) return Case{dice.fed_problem(halves, any_op, 100), dice.buffered_plan({"16x16", "32x32"})};
     return Case{dice.fresh().thin_problem(), dice.buffered_plan({"1x1", "1x4", "4x1", "4x4"})}; }},
  {"Skinny", [](Dice& dice) {
     return Case{dice.fed_problem({"bf16", "fp16", "tf32", "e4m3"}, any_op, 150), dice.skinny_plan()}; }},
  {"Streamed", [](Dice& dice) {
     return Case{dice.fed_problem({"bf16", "fp16", "e4m3"}, {"TN"}, 100, 8), dice.streamed_plan(dice.below(2) == 0)}; }},
  {"Wide", [](Dice& dice) {
     return Case{dice.fed_problem(halves, any_op, 300) + dice.one_of({"", " sm_target=2"}), dice.wide_plan()}; }},
  {"Copied", [](Dice& dice) {
     return Case{dice.any_problem(dice.one_of(halves)), "Copied inputs=both with " + dice.wide_plan()}; }},
  {"Emulated", [](Dice& dice) { return Case{dice.emulable_problem(), dice.emulated_plan()}; }},
  {"Precise", [](Dice& dice) {
     return Case{dice.below(3) == 0 ? dice.fresh().symmetric_problem({"fp32", "fp64", "c32"}, dice.one_of({"0", "-2"}))
                                    : dice.emulable_problem(),
                 dice.precise_plan()}; }},
  {"Gram", [](Dice& dice) {
     return Case{dice.gram_problem(), dice.plan_of("Gram", {{"columns", {"128", "160", "192", "256"}}})}; }},
  {"Gathered", [](Dice& dice) {
     return Case{dice.below(3) == 0 ? dice.fresh().thin_problem(true) : dice.any_problem(), dice.gathered_plan()}; }},
  {"InOrder", [](Dice& dice) {
     return Case{dice.below(4) == 0 ? dice.fresh().unstrided_problem() : dice.below(3) == 0 ? dice.fresh().thin_problem(true)
                                                                                            : dice.any_problem(),
                 dice.plan_of("InOrder", {{"rows", {"16", "64"}}})}; }},
  {"Masked", [](Dice& dice) {
     return Case{dice.rank_update(), "Masked" + dice.one_of({"", "", " with " + dice.direct_plan(),
                                                             " with Precise rows=32 columns=32 parts=2"})}; }},
  {"Mended", [](Dice& dice) {
     return Case{dice.complex_problem(), dice.mending() + dice.one_of({"", " with " + dice.direct_plan()})}; }},
};
// clang-format on

bool is_left_out(const std::string& kind) {
  return PORTABLE_KERNELS &&
         std::set<std::string>{"Skinny", "Wide", "Copied", "Emulated", "Precise", "Gram", "Gathered"}
             .contains(kind);
}

// Half of the problems hold small integers, and must come out exactly. The others hold random numbers, and
// may be off by a few roundings of their type.
std::string data_for(const std::string& problem, Dice& dice) {
  std::string seed = " seed=" + std::to_string(1 + dice.below(1000));
  const auto has = [&](const char* part) { return contains(problem, part); };
  if (dice.below(2) == 0 || has("int8") || has("gelu")) return seed;
  const char* tolerance = has("e4m3")                  ? "8e-3"
                          : has("out=fp32")            ? "6e-5"
                          : has("bf16")                ? "8e-3"
                          : has("fp16") || has("tf32") ? "2e-3"
                          : has("fp64") || has("c64")  ? "2e-14"
                                                       : "8e-6";
  return seed + " data=random tolerance=" + tolerance;
}

// Those that the library itself gets right, each with a signature of its own.
std::vector<Case> with_signatures(Host& host, const Workplace& place, std::vector<Case> cases) {
  std::size_t known = 0;
  for (Case& each : cases) {
    const Json reply = host.ask("gemm" + each.problem);
    const std::string listed = place.has(untuned_file) ? place.read(untuned_file) : "";
    const std::vector<std::string> added = lines_of(listed.substr(std::exchange(known, listed.size())));
    const bool is_right = reply["status"].integer() == 0 && reply["fault"].text().empty();
    if (is_right && added.size() == 1) each.signature = added[0];
  }
  std::erase_if(cases, [](const Case& each) { return each.signature.empty(); });
  return cases;
}

// A few products, each with a job, a handle, a stream and a thread that are named by its number.
class Group {
 public:
  static constexpr std::size_t size = 4;
  static constexpr int calls = 3;  // Of each product.

  Group(Host& host, std::span<Case> cases) : host_(host), cases_(cases) {
    for (std::size_t i = 0; i < cases.size(); ++i)
      ask("prepare #" + cases[i].problem + " handle=# stream=#", i);
  }

  void run_eagerly() {
    launch_each("launch # stream=#");
    check_each("eagerly");
  }

  // On one stream, so that a kernel may start while the one before it runs.
  void run_in_a_graph() {
    host_.ask("begin_capture 0");
    launch_each("launch # stream=0");
    host_.ask("end_capture 0 graph");
    for (int replay = 0; replay < 2; ++replay) {
      host_.ask("replay graph 0");
      check_each("in a graph");
    }
    host_.ask("destroy_graphs");
  }

  void run_on_threads() {
    for (std::size_t i = 0; i < cases_.size(); ++i) ask("start # launch # stream=#", i);
    launch_each("finish #");
    check_each("on threads");
  }

 private:
  Json ask(std::string command, std::size_t number) {
    std::ranges::replace(command, '#', static_cast<char>('0' + number));
    return host_.ask(command);
  }

  void launch_each(const std::string& command) {
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      INFO(cases_[i].problem << ": " << cases_[i].plan);
      CHECK(ask(command, i)["status"].integer() == 0);
    }
  }

  void check_each(const char* how) {
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      INFO(how << "," << cases_[i].problem << ": " << cases_[i].plan);
      const Json reply = ask("check #", i);
      CHECK(reply["fault"].text() == std::string());
      cases_[i].bits.insert(reply["bits"].text());
      ask("reset #", i);
    }
  }

  Host& host_;
  std::span<Case> cases_;
};

// Returns the cases all of whose calls ran their plan.
std::vector<Case> run_forced(const std::vector<Case>& drawn, const std::string& numerics) {
  const SearchingPlace place;
  Host plain(place,
             {{"TUNABLE_TUNING", "0"}, {"TUNABLE_NUMERICS", numerics}, {"TUNABLE_RECORD_UNTUNED", "1"}});
  std::vector<Case> cases = with_signatures(plain, place, drawn);
  std::string file = plain.ask("api get_validators")["value"].text();
  plain.finish();
  if (!file.ends_with("\n")) file += "\n";
  for (const Case& each : cases) file += each.signature + "," + each.plan + ",0\n";
  place.write("forced.csv", file);

  Host host(place, {{"TUNABLE_TUNING", "0"},
                    {"TUNABLE_NUMERICS", numerics},
                    {"TUNABLE_TUNING_OVERRIDE_FILE", "forced.csv"}});
  constexpr std::array ways{&Group::run_eagerly, &Group::run_in_a_graph, &Group::run_on_threads};
  for (std::size_t first = 0, turn = 0; first < cases.size(); first += Group::size, ++turn) {
    Group group(host, std::span(cases).subspan(first, std::min(Group::size, cases.size() - first)));
    // Each way has its turn at a plan's first use.
    for (std::size_t way = 0; way < ways.size(); ++way) (group.*ways[(turn + way) % ways.size()])();
  }

  std::map<std::string, std::string> ran;
  for (const Json& entry : host.stats()["signatures"].items()) {
    const std::string kind = kind_of(entry["kernel"].text());
    if (entry[kind == "Default" ? "calls" : "tuned_calls"].integer() == Group::calls)
      ran[entry["op"].text() + "," + entry["params"].text()] = kind;
  }
  std::erase_if(cases, [&](const Case& each) { return ran[each.signature] != kind_of(each.plan); });
  return cases;
}

// The shim lists them when it is given a name that is none.
std::set<std::string> kinds_of_the_library() {
  const SearchingPlace place;
  const std::string refusal = Host(place).ask("api set_option deny kind=none")["last_error"].text();
  std::set<std::string> names;
  for (const std::string& word : split(refusal.substr(refusal.find("Default")), ' ')) {
    if (word != "or") names.insert(word.substr(0, word.find_first_of(",)")));
  }
  return names;
}

}  // namespace

TEST_CASE("the differential test draws every kind of plan") {
  if (lacks_gpu()) return;
  std::set<std::string> drawn;
  for (const Source& source : sources) drawn.insert(source.kind);
  CHECK(drawn == kinds_of_the_library());
}

TEST_CASE("every kind of plan agrees with fp64 eagerly and in graphs and on threads: the differential test") {
  if (lacks_gpu()) return;
  const char* chosen_seed = std::getenv("TUNABLESHIM_TEST_SEED");
  const unsigned seed = chosen_seed != nullptr ? std::stoul(chosen_seed) : 1;
  const int each_kind = on_fakes() ? 8 : 32;
  std::vector<Dice> dice;
  dice.reserve(std::size(sources));
  for (unsigned i = 0; i < std::size(sources); ++i) dice.emplace_back(100 * seed + i);
  // Neighbours are of different kinds, so those share graphs.
  std::map<std::string, std::vector<Case>> by_numerics;
  for (std::size_t i = 0; i < each_kind * dice.size(); ++i) {
    const Source& source = sources[i % dice.size()];
    if (is_left_out(source.kind)) continue;
    Case drawn = source.draw(dice[i % dice.size()]);
    drawn.problem += data_for(drawn.problem, dice[i % dice.size()]);
    by_numerics[source.kind == "Emulated" ? "emulate" : "same"].push_back(drawn);
  }

  std::map<std::string, int> runs;
  std::string covered;
  for (const auto& [numerics, drawn] : by_numerics) {
    for (const Case& each : run_forced(drawn, numerics)) {
      ++runs[kind_of(each.plan)];
      if (each.plan == "Default") continue;
      INFO(each.problem << ": " << each.plan);
      CHECK(each.bits.size() == 1);
      covered += each.problem + " ";
    }
  }
  for (const Source& source : sources) {
    if (is_left_out(source.kind)) continue;
    std::printf("%s ran for %d of %d problems\n", source.kind.c_str(), runs[source.kind], each_kind);
    CHECK(runs[source.kind] >= each_kind / 4);
  }
  for (const char* feature : {"type=bf16",
                              "type=fp16",
                              "type=fp32",
                              "compute=tf32",
                              "type=fp64",
                              "type=c32",
                              "type=c64",
                              "type=e4m3",
                              "type=int8",
                              "out=fp32",
                              "op=NN",
                              "op=NT",
                              "op=TN",
                              "op=TT",
                              "op=C",
                              "order=row",
                              "c=apart",
                              "offset_a",
                              "offset_d",
                              "offset_bias",
                              "stride_a=0",
                              "stride_d",
                              "epilogue=bias",
                              "epilogue=relu",
                              "epilogue=gelu_bias",
                              "scales=vector",
                              "pointer_mode=device",
                              "beta=-2",
                              "entry=GemmEx",
                              "gemv",
                              "data=random"}) {
    INFO(feature);
    CHECK(contains(covered, feature));
  }
}

}  // namespace tunable::test
