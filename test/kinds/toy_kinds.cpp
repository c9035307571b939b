// Two kinds of plan that exist in this file alone.
#include <algorithm>

#include "shim/kinds/executable.hpp"
#include "shim/kinds/rewrites/block.hpp"
#include "shim/kinds/rewrites/recipe_kind.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/store/result_row.hpp"
#include "shim/tuning/tuner.hpp"
#include "test/kinds/test_gpu.hpp"
#include "tools/report/report.hpp"
#include "tools/tune/search_space.hpp"

using namespace tunable;

namespace {

constexpr std::string_view answers[] = {"forgotten", "computed"};
constexpr Parameter trimmed_parameters[] = {{"rows", 8, 64}, {.name = "rest", .words = answers}};

// Computes a multiple of `rows` rows in one product, and the rest in another or, wrongly, not at all.
class TrimmedKind final : public RecipeKind {
 public:
  constexpr TrimmedKind() : RecipeKind({"Trimmed", 3, Method::reshaping, trimmed_parameters}) {}

  std::vector<Offer> candidates(const Signature& signature, const Resources& /*resources*/) const override {
    if (signature.m % 8 == 0) return {};
    return {{Plan::of(*this, {8, 0})}, {Plan::of(*this, {8, 1})}, {Plan::of(*this, {16, 1})}};
  }

 private:
  std::optional<Recipe> draft(const Signature& whole, const Plan::Values& values) const override {
    const std::int64_t rows = round_down(whole.m, values[0]);
    if (rows == 0 || rows == whole.m) return std::nullopt;
    Recipe recipe;
    const BlockProduct most = product_in_place(whole, {{0, rows}, {0, whole.n}, {0, 1}});
    recipe.add_product({most.signature, false}, most.places);
    if (values[1] == 0) return recipe;

    // The rest is padded, so that it can run the same plan and get the same bits.
    const std::int64_t rest = whole.m - rows, padded = round_up(rest, 8), line = 2 * whole.k;
    const Place a{Place::staging}, d = a + round_up(padded * line, workspace_alignment);
    recipe.staging = d.offset + round_up(2 * padded * whole.n, workspace_alignment);
    const Transfer in{
        {Place::a, 2 * rows * whole.a.ld}, a, 2 * whole.a.ld, 0, line, 0, line, line, rest, padded, 1};
    const Transfer out{
        d, {Place::d, 2 * rows}, 2 * padded, 0, 2 * whole.d.ld, 0, 2 * rest, 2 * rest, whole.n, whole.n, 1};
    recipe.steps.emplace_back(CopyStep{{in}});
    recipe.add_product(
        {tight_signature(whole.a.type, whole.trans_a, whole.trans_b, padded, whole.n, whole.k), false},
        {0, a, {Place::b}, d, d, {}});
    recipe.steps.emplace_back(CopyStep{{out}});
    return recipe;
  }
};

constexpr Parameter idle_parameters[] = {{"blocks", 1, 1000}};

// A built-in kind in fp32 that writes nothing.
class IdleKind final : public Kind {
 public:
  constexpr IdleKind() : Kind({"Idle", 1, Method::built_in, idle_parameters}) {}

  std::optional<ComputeType> arithmetic(const Signature& /*signature*/) const override {
    return ComputeType::f32;
  }

  std::vector<Offer> candidates(const Signature& signature, const Resources& /*resources*/) const override {
    std::vector<Offer> offers;
    for (int blocks = 1; blocks <= 5 && signature.k == 72; ++blocks)
      offers.push_back({Plan::of(*this, {blocks})});
    return offers;
  }

  Preparation prepare(const PreparationRequest& request) const override {
    struct Nothing final : Executable {
      explicit Nothing(const PreparationRequest& asked) : Executable(asked.signature) {
        needs_.blocks = asked.plan.values[0];
      }
      Launch run(cublasLtHandle_t /*handle*/, const Arguments& /*arguments*/,
                 const DescriptorSet* /*callers*/) const override {
        return {};
      }
    };
    return {std::make_shared<Nothing>(request), {}};
  }
};

struct WithToys {
  WithToys() {
    static constexpr TrimmedKind trimmed;
    static constexpr IdleKind idle;
    for (const Kind* kind : std::initializer_list<const Kind*>{&trimmed, &idle}) {
      if (!find_kind(kind->traits.name)) add_kind(*kind);
    }
    signature.c.ld = signature.d.ld = 264;
    deny("");
    settings.search = Search::heuristic;
    settings.shape_budget_ms = 0;
  }

  TuningReport tuned(const TuningRequest& request = {}) const {
    return tune(*gpu.open_trials(signature, settings), settings, request);
  }
  Rules rules() const { return {settings, signature, gpu.device().platform}; }
  Preparation prepared(const std::string& text) const {
    const Parsed<Plan> plan = parse_plan(text);
    REQUIRE(plan.error.empty());
    return prepare_plan({{gpu.gpu(), gpu.lt(), gpu.handle()}, signature, *plan.value, rules()});
  }
  // Restagings would beat the toys.
  void deny(const std::string& text) {
    settings.deny = DenyList::parse("kind=Restaged," + text).value.value();
  }

  OfflineGpu& gpu = test::test_gpu();
  Signature signature =
      tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, test::slow_m, 64, 64);
  Settings settings;
};

std::ptrdiff_t count_of(const TuningReport& report, std::string_view start, Candidate::Failure failure) {
  return std::ranges::count_if(report.candidates, [&](const Candidate& candidate) {
    return to_text(candidate.plan).starts_with(start) && candidate.failure == failure;
  });
}

}  // namespace

TEST_CASE_METHOD(WithToys, "a new kind is searched and verified and stored and reloaded and reported") {
  const TuningReport report = tuned();
  const Winner& winner = report.winner;
  REQUIRE(winner.plan.kind().traits.name == "Trimmed");
  CHECK(to_text(winner.plan).find(" rest=computed id=") != std::string::npos);
  CHECK(count_of(report, "Trimmed rows=8 rest=forgotten", Candidate::Failure::wrong_result) > 0);

  const std::string row = row_text(winner);
  CHECK(row.find("+Trimmed.3 ") != std::string::npos);
  const Winner loaded = parse_row(row).value.value();
  CHECK(loaded.plan == winner.plan);
  CHECK(loaded.breadth == winner.breadth);
  CHECK(prepared(to_text(loaded.plan)).plan);

  const report::Report page = report::make_report({gpu.device().platform, {loaded}}, std::nullopt, {}, {});
  CHECK(report::report_text(page, 10).find("Trimmed") != std::string::npos);
  CHECK(report::report_html(page).find("<rect class=\"Trimmed\"") != std::string::npos);
}

TEST_CASE_METHOD(
    WithToys, "a stored row is searched again only for a kind or revision that suits it and that it missed") {
  Winner winner = tuned().winner;
  CHECK(!rules().could_improve(winner));
  Winner older = winner;
  older.breadth.revisions[winner.plan.kind_id] = 2;
  CHECK(rules().could_improve(older));
  CHECK(older.breadth < winner.breadth);
  older.breadth.revisions = {};
  CHECK(rules().could_improve(older));
  older = winner;
  older.breadth.revisions[winner.plan.kind_id] = 0;
  signature.m = 256;
  CHECK(!rules().could_improve(older));
}

TEST_CASE_METHOD(WithToys, "rules and searches know a new kind by its name and its parameters") {
  deny("KIND = trimmed");
  CHECK(settings.deny.text() == "kind=Restaged,kind=Trimmed");
  CHECK(tuned().winner.plan.keeps_the_call());
  CHECK(!prepared("Trimmed rows=8 rest=computed").plan);

  deny("rows<16&rest=computed");
  CHECK(to_text(tuned().winner.plan).starts_with("Trimmed rows=16 rest=computed"));
  CHECK(DenyList::parse("rest=lost").error == "rest must be forgotten or computed");
  CHECK(DenyList::parse("kind>Default").error == "kind can only be compared with = or !=");

  deny("");
  const offline::SearchSpace space({"kind=Trimmed", "rows=16"});
  const TuningReport report = tuned({.allows = [&](const Plan& plan) { return space.allows(plan); }});
  CHECK(report.candidates.size() > 1);
  CHECK(count_of(report, "Trimmed rows=16", Candidate::Failure::none) == std::ssize(report.candidates) - 1);
}

TEST_CASE_METHOD(WithToys, "a composite plan may have any other kind inside") {
  settings.deny = {};
  signature.a.ld += 1;
  const std::string text = "Trimmed rows=8 rest=computed with Restaged m=keep n=keep k=keep";
  const Plan plan = parse_plan(text).value.value();
  CHECK(to_text(plan) == text);
  CHECK(gpu.open_trials(signature, settings)->fault_of(plan).empty());
  CHECK(count_of(tuned(), text + " id=", Candidate::Failure::none) > 0);
  deny("");
  CHECK(!prepared(text).plan);
  CHECK(parse_plan("Idle blocks=1 with Default").error == "in the plan, Idle has no inner plan");
}

TEST_CASE_METHOD(WithToys, "a built-in kind is held to the rules without doing anything for it") {
  signature.k = signature.a.ld = signature.b.ld = 72;
  const TuningReport report = tuned();
  CHECK(count_of(report, "Idle", Candidate::Failure::wrong_result) == 3);
  CHECK(report.winner.plan.innermost().kind().traits.name != "Idle");
  CHECK(!report.winner.plan.is_default());

  signature.sm_target = 50;
  CHECK(prepared("Idle blocks=50").plan);
  CHECK(prepared("Idle blocks=51").broken_rule == Preparation::too_wide);
  signature = tight_signature(DataType::f64, Transpose::none, Transpose::none, 8, 8, 8);
  CHECK(prepared("Idle blocks=1").broken_rule == Preparation::imprecise);
}
