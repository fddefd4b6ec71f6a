#include <gtest/gtest.h>

#include <filesystem>

#include "base/text.h"
#include "sources/ingest/loaded.h"
#include "support/needs.h"

namespace scorch::ingest {
namespace {

/// By "event TAB comm TAB dso".
using CorpusRows = std::map<std::string, std::pair<uint64_t, uint64_t>>;

CorpusRows rows_of_perf(const std::string& path) {
  CorpusRows rows;
  const std::string text = test::must(read_file(path));
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    if (fields.size() != 5 || !parse_integer<int>(fields[0])) continue;
    const std::string_view dso = fields[2] == "[kernel.vmlinux]" ? "[kernel.kallsyms]" : fields[2];
    rows[fmt::format("{}\t{}\t{}", fields[0], fields[1], dso)] = {parse_integer<uint64_t>(fields[3]).value(),
                                                                  parse_integer<uint64_t>(fields[4]).value()};
  }
  return rows;
}

CorpusRows rows_of_scorch(const std::string& path) {
  Recording recording = test::must(Recording::open({.path = path}));
  const profile::Profile profile = test::must(load_profile(recording, {.stacks = true}));
  CorpusRows rows;
  for (const profile::Entry& entry : profile.entries) {
    const Module& module = profile.modules[profile.locations[entry.leaf].address.module];
    auto& row =
        rows[fmt::format("{}\t{}\t{}", raw(entry.event), trimmed(profile.threads[entry.thread].comm), module.name)];
    row.first += entry.weight.samples;
    row.second += entry.weight.period;
  }
  return rows;
}

TEST(Corpus, RowsEqualPerfs) {
  SKIP_WITHOUT(corpus());
  const std::optional<std::string> corpus = test::corpus_folder();
  size_t compared = 0;
  for (const auto& answers : std::filesystem::directory_iterator(*corpus + "/expected")) {
    const std::string name = answers.path().stem();
    EXPECT_EQ(rows_of_scorch(fmt::format("{}/files/{}.data", *corpus, name)), rows_of_perf(answers.path())) << name;
    ++compared;
  }
  EXPECT_GT(compared, 0U);
}

TEST(Corpus, TellsHowCyclesWereSampledAndWhoseSamplesWereLost) {
  SKIP_WITHOUT(corpus());
  const auto load = [](std::string_view name) {
    const std::string path = fmt::format("{}/files/{}.data", test::corpus_folder().value_or(""), name);
    Recording recording = test::must(Recording::open({.path = path}));
    return test::must(load_profile(recording, {}, {}));
  };
  // The expected values are those of `perf evlist -v` and `perf report --stats`.
  const profile::Sampling hybrid = load("q-hybrid-5.15").events[EventId{}].sampling.value_or(profile::Sampling());
  EXPECT_TRUE(hybrid.counts_cycles);
  EXPECT_EQ(hybrid.frequency, 4000U);
  const std::vector<std::pair<EventId, uint64_t>> lost = {{EventId{0}, 1}, {EventId{2}, 1}};
  EXPECT_EQ(load("q-lost-samples-4.4").health.lost_by_event, lost);
}

}  // namespace
}  // namespace scorch::ingest
