// The routes by which a program comes to cuBLAS, and the other users of dlsym.
#include <filesystem>

#include "test/catch.hpp"
#include "test/loader/stage.hpp"

using namespace tunable::test;

TEST_CASE("Two majors in local plugins each get their own calls, counted once") {
  const Stage stage;
  const Answers answers = stage.play("two_majors", GENERATE("12", "13"));
  CHECK(answers.out == "right=7\n");
  CHECK(stage.statistic("/calls") == 7);
  CHECK(stage.statistic("/outcomes/tuned") == 7);
}

TEST_CASE("A call that re-enters through the public cublasLtMatmul is counted once") {
  Stage stage;
  stage.environment["TUNABLE_TUNING"] = "0";
  CHECK(stage.play("two_majors", "13").out == "right=7\n");
  CHECK(stage.statistic("/calls") == 7);
}

TEST_CASE("Under SEARCH=auto a solver's products aren't tuned at first sight") {
  Stage stage;
  const bool is_solver = GENERATE(true, false);
  const std::string name = is_solver ? "libcusolver.so.12" : "libmodel.so";
  std::filesystem::create_symlink(loader_file("libplugin_13.so"), stage.folder / name);
  stage.environment["TUNABLE_SEARCH"] = "auto";
  CHECK(stage.play("factorisation", "./" + name)["right"] == "90");
  CHECK(stage.statistic("/reasons/solver_call") == (is_solver ? 90 : 0));
  CHECK((stage.statistic("/tuning/attempts") == 0) == is_solver);
  if (!is_solver) return;
  stage.environment["TUNABLE_REQUIRE_TUNED"] = "1";
  CHECK(stage.play("factorisation", "./" + name)["right"] == "90");
}

TEST_CASE("References without a version reach the cuBLAS that is loaded") {
  const Stage stage;
  CHECK(stage.play("unversioned", GENERATE("12", "13"))["right"] == "3");
  CHECK(stage.statistic("/outcomes/tuned") == 3);
}

TEST_CASE("A function found by dlopen and dlsym is tuned, unless HOOK_DLSYM is off") {
  const std::string major = GENERATE("12", "13");
  const bool hooked = GENERATE(true, false);
  Stage stage;
  if (!hooked) stage.environment["TUNABLE_HOOK_DLSYM"] = "0";
  const Answers answers = stage.play("by_handle", major);
  INFO(answers.describe());
  CHECK(answers["right"] == "2");
  CHECK(answers["unhooked"] == "libcublasLt.so." + major);
  CHECK(answers["matmul"] == (hooked ? "libtunableshim.so" : "libcublasLt.so." + major));
  CHECK(answers["gemm"] == (hooked ? "libtunableshim.so" : "libcublas.so." + major));
  CHECK(stage.folder.has("results.csv") == hooked);
  if (hooked) CHECK(stage.statistic("/outcomes/tuned") == 2);
}

TEST_CASE("dlerror says the same as without the shim") {
  Stage stage;
  const Answers preloaded = stage.play("errors");
  stage.preload.clear();
  const Answers plain = stage.play("errors");
  CHECK(plain["hooked"] == "found, none, then none");
  CHECK(contains(plain["hooked_in_libc"], "undefined symbol: cublasLtMatmul, then none"));
  CHECK(preloaded.out == plain.out);
}

TEST_CASE("A plugin's look-ups keep the plugin's scope") {
  CHECK(Stage().play("scopes").out ==
        "own=libplugin_13.so\ndependency=libcublasLt.so.13\nhooked_is_right=1\nfrom_program=none\n");
}

TEST_CASE("Other preloads find what follows them, wherever the shim stands") {
  Stage stage;
  stage.preload = {loader_file("libneighbour_1.so"), loader_file("libneighbour_2.so")};
  stage.preload.insert(stage.preload.begin() + GENERATE(0, 1, 2), shim_library());
  CHECK(stage.play("neighbours").out == "chain=21\nnext=libneighbour_1.so\nright=3\n");
  CHECK(stage.statistic("/outcomes/tuned") >= 2);  // A neighbour ahead of the shim keeps cublasLtMatmul.
}

#ifdef ASAN_RUNTIME

TEST_CASE("An OpenMP program runs under the shim") {
  const Stage stage;
  CHECK(stage.run_program({loader_file("openmp_host")})["right"] == "8");
  CHECK(stage.statistic("/calls") == 8);
}

TEST_CASE("An AddressSanitizer program runs under the shim, in either order") {
  Stage stage;
  stage.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0";
  if (GENERATE(true, false)) stage.preload.insert(stage.preload.begin(), ASAN_RUNTIME);
  CHECK(stage.run_program({loader_file("asan_host")})["right"] == "8");
  CHECK(stage.statistic("/outcomes/tuned") == 8);
}

#endif
