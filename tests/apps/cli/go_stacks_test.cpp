// Go's stacks, across the places where its runtime leaves a goroutine's stack for the thread's own.
#include "apps/cli/stacks_fixture.h"

namespace scorch::test {
namespace {

/// The parameter is the option that chooses how to sample.
class GoStacks : public WholeStacks, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    SKIP_WITHOUT_PROGRAM("go");
    if (has_bpf()) {
      SKIP_WITHOUT(bpf_sampling());
    }
  }

  static bool has_bpf() { return GetParam() == "--bpf"; }

  /// Stripped, so that only the runtime's own table has its rules and names.
  void record_go(const std::string& source, const std::string& scene) {
    const std::string program = folder_ / "program";
    output_of({"env", "GOCACHE=" + build_path("go-cache"), "go", "build", "-ldflags=-s -w", "-o", program,
               source_path("tests/workloads/" + source)});
    record({program, scene}, {GetParam()});
    // Go's assembly calls a function through a wrapper of the same name. If a sample hits that, both get their
    // addresses.
    for (FoldedStack& stack : stacks_) {
      for (size_t start = 0; (start = stack.frames.find(" [0x", start)) != std::string::npos;) {
        stack.frames.erase(start, stack.frames.find(']', start) + 1 - start);
      }
    }
  }

  /// Of the samples through `function`, the share whose stacks match `pattern`.
  double share_of(const std::string& function, const std::string& pattern) const {
    const auto matches = testing::Matches(testing::ContainsRegex(pattern));
    double matching = 0;
    for (const FoldedStack& stack : stacks_) {
      const bool is_through = stack.frames.find(";" + function + ";") != std::string::npos;
      if (is_through && matches(stack.frames)) matching += static_cast<double>(stack.samples);
    }
    EXPECT_GE(samples_through(function), 10) << function;
    return matching / samples_through(function);
  }

  const std::string from_go_main = "^;runtime.goexit;runtime.main;main.main;";
};

TEST_P(GoStacks, TheCollectorsHelpStandsUnderTheCodeThatAllocated) {
  record_go("switches_stacks.go", "allocates");
  // Before Go 1.21, the direct caller of systemstack is in no frame record.
  const std::string caller = has_bpf() ? "runtime.gcAssistAlloc;" : "";
  EXPECT_GE(share_of("runtime.gcAssistAlloc1", from_go_main + "main.allocates;.*main.tree;.*" + caller +
                                                   "runtime.systemstack;runtime.gcAssistAlloc"),
            0.98);
  EXPECT_GE(whole_share(), 0.99);
  EXPECT_EQ(samples_through("runtime.systemstack_switch"), 0);
}

TEST_P(GoStacks, AStackOfMegabytesAndItsGrowth) {
  record_go("switches_stacks.go", "grows");
  EXPECT_GE(share_of("main.descend", "^;runtime.goexit;([^;]+;)?main.growsStack;main.descend;"), 0.85);
  // Later releases of Go clear the frame pointer in morestack.
  if (has_bpf()) {
    EXPECT_GE(share_of("runtime.copystack", "main.growsStack;(main.descend;)+runtime.morestack;runtime.newstack;"),
              0.85);
  }
}

TEST_P(GoStacks, IntoTheVdso) {
  record_go("switches_stacks.go", "clock");
  EXPECT_GE(share_of("time.now", from_go_main + "main.readsClock;"), 0.95);
  EXPECT_GE(whole_share(), 0.98);
}

TEST_P(GoStacks, IntoCAndBack) {
  const std::string program = folder_ / "program";
  output_of({"env", "GOCACHE=" + build_path("go-cache"), "go", "build", "-o", program,
             source_path("tests/workloads/calls_c.go")});
  record({program}, {GetParam()});
  const std::string from_caller = "^;runtime.goexit[^;]*;runtime.main;main.main;main.callsC;";
  EXPECT_GE(share_of("keeps_registers", from_caller + ".*runtime.asmcgocall[^;]*;"), 0.98);
  EXPECT_GE(share_of("main.spin", from_caller + "main._Cfunc_calls_back[^;]*;runtime.cgocall;runtime.cgocallback"),
            0.98);
  // Where C code has taken the frame pointer, the stack is whole or says that it is not.
  EXPECT_GE(share_of("takes_registers", has_bpf() ? from_caller + "main._Cfunc_takes_registers[^;]*;runtime.cgocall;"
                                                  : "^;\\[truncated\\];runtime.asmcgocall"),
            0.95);
}

INSTANTIATE_TEST_SUITE_P(, GoStacks, testing::Values("--bpf", "--no-bpf"),
                         [](const auto& test) { return test.param == "--bpf" ? "WithBpf" : "WithoutBpf"; });

}  // namespace
}  // namespace scorch::test
