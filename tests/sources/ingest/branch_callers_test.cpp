// The stacks that branches had. No machine that runs these tests need have branch sampling, so the branches are
// laid out here, over the functions of a real binary.
#include <gmock/gmock.h>

#include "base/text.h"
#include "sources/ingest/loaded.h"
#include "support/needs.h"
#include "support/programs.h"

namespace scorch::ingest {
namespace {

using testing::UnorderedElementsAre;

class BranchStacks : public testing::Test {
 protected:
  static constexpr uint64_t base = 0x10000000;

  struct Branch {
    uint64_t from = 0;
    uint64_t to = 0;
    /// One of PERF_BR_*.
    uint64_t type = 0;
  };

  void SetUp() override {
    SKIP_WITHOUT(x86_64());
    program_ = test::build_workload(folder_, "shares.c");
    const std::string symbols = test::output_of({"nm", "--defined-only", program_});
    for (const std::string_view line : split(symbols, '\n')) {
      const std::vector<std::string_view> fields = split(line, ' ');
      if (fields.size() == 3) starts_[std::string(fields[2])] = base + parse_integer<uint64_t>(fields[0], 16).value();
    }
  }

  uint64_t at(const std::string& function, uint64_t offset) const { return starts_.at(function) + offset; }

  /// main calls half, which loops once and returns. main then calls fifth, where the sample is taken. Newest first.
  std::vector<Branch> history(bool with_types) const {
    std::vector<Branch> branches = {{at("main", 20), at("fifth", 0), PERF_BR_CALL},
                                    {at("half", 30), at("main", 15), PERF_BR_RET},
                                    {at("half", 20), at("half", 8), PERF_BR_COND},
                                    {at("main", 10), at("half", 0), PERF_BR_CALL}};
    for (Branch& branch : branches) {
      if (!with_types) branch.type = 0;
    }
    return branches;
  }

  /// "OUTERMOST;...;SOURCE" for each branch. Without names, a function is known by its address.
  std::vector<std::string> stacks_of(const std::vector<Branch>& branches, const std::string& binary,
                                     uint64_t filter = PERF_SAMPLE_BRANCH_ANY) const {
    using test::RecordingBuilder;
    records::Event event =
        RecordingBuilder::event("cycles", RecordingBuilder::default_fields | PERF_SAMPLE_BRANCH_STACK);
    event.attr.branch_sample_type = filter;
    std::vector<uint64_t> words;
    for (const Branch& branch : branches) {
      words.insert(words.end(), {branch.from, branch.to, branch.type << 20});
    }
    const std::vector<uint64_t> chain = {PERF_CONTEXT_USER, at("fifth", 4), at("main", 25), at("_start", 10)};

    RecordingBuilder builder({event});
    builder.mmap(7, base, 0x10000, binary)
        .sample({.level = CpuLevel::user,
                 .ip = RuntimeAddress{chain[1]},
                 .pid = 7,
                 .tid = 7,
                 .callchain = Words(std::span(chain)),
                 .branches = Words(std::span<const uint64_t>(words))});
    Recording recording = test::must(Recording::open({.path = builder.write(folder_ / "perf.data"), .symfs = "/"}));
    const auto profile = test::must(load_profile(recording, {.stacks = true, .subject = profile::Subject::branches}));

    std::vector<std::string> stacks;
    for (const profile::Entry& entry : profile.entries) {
      if (!profile.is_derived(entry)) continue;
      std::string text;
      profile.walk_stack(entry,
                         [&](profile::LocationId id) { text.insert(0, ";" + function_at(profile.locations[id])); });
      stacks.insert(stacks.end(), entry.weight.samples, text.substr(1));
    }
    return stacks;
  }

  /// By nm's addresses, and not by the names in the profile.
  std::string function_at(const profile::Location& location) const {
    if (location.address.module == ModuleId::truncated) return "[truncated]";
    for (const char* name : {"main", "half", "fifth", "_start"}) {
      if (base + location.address.offset - starts_.at(name) < 32) return name;
    }
    return "?";
  }

  test::ScratchFolder folder_;
  std::string program_;
  std::map<std::string, uint64_t> starts_;
};

TEST_F(BranchStacks, AreWoundBackThroughCallsAndReturns) {
  const auto whole = UnorderedElementsAre("_start;main", "_start;main;half", "_start;main;half", "_start;main");
  EXPECT_THAT(stacks_of(history(false), program_), whole);
  EXPECT_THAT(stacks_of(history(true), "/none/shares"), whole);
}

TEST_F(BranchStacks, AreCutWhereNothingTellsAReturnFromAJump) {
  EXPECT_THAT(stacks_of(history(false), "/none/shares"),
              UnorderedElementsAre("_start;main", "[truncated];half", "[truncated];half", "[truncated];main"));
}

TEST_F(BranchStacks, AreCutAfterAGapAndUnderAFilter) {
  std::vector<Branch> with_gap = history(false);
  with_gap.erase(with_gap.begin() + 1);
  EXPECT_THAT(stacks_of(with_gap, program_),
              UnorderedElementsAre("_start;main", "[truncated];half", "[truncated];main"));
  EXPECT_THAT(stacks_of(history(true), program_, PERF_SAMPLE_BRANCH_COND),
              testing::Each(testing::StartsWith("[truncated];")));
}

}  // namespace
}  // namespace scorch::ingest
