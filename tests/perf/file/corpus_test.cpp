#include <gtest/gtest.h>

#include "base/text.h"
#include "perf/file/read_back.h"
#include "support/needs.h"
#include "support/paths.h"

namespace scorch::test {
namespace {

/// perf makes one sample of each member of a group that is read.
size_t samples_as_perf_counts(const ReadBack& all) {
  size_t count = 0;
  for (const records::RecordView record : records::RecordRange(all.records)) {
    if (record.type() != records::RecordType::sample) continue;
    const perf_event_attr& attr = all.header.events[all.header.events.owner_of(record).value()].attr;
    records::Sample sample;
    EXPECT_TRUE(parse_sample(attr, record, sample));
    count += sample.read.empty() ? 1 : records::ReadValues(attr.read_format, sample.read).size();
  }
  return count;
}

TEST(Corpus, EveryFileGivesItsSamplesAndSurvivesACopy) {
  SKIP_WITHOUT(corpus());
  const auto corpus = corpus_folder();
  const std::string manifest = must(read_file(*corpus + "/MANIFEST.tsv"));
  const std::vector<std::string_view> lines = split(trimmed(manifest), '\n');
  ASSERT_GT(lines.size(), 1U);

  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::vector<std::string_view> fields = split(line, '\t');
    SCOPED_TRACE(fields[0]);
    const ReadBack all = read_back_file(fmt::format("{}/files/{}.data", *corpus, fields[0]));
    EXPECT_EQ(samples_as_perf_counts(all), parse_integer<size_t>(fields[1]));
    EXPECT_EQ(all.skipped.damaged_places, fields[0].find("trailing") == std::string_view::npos ? 0U : 1U);

    RecordingBuilder copy(all.header.events.all());
    copy.features = all.header.features;
    const perfdata::Features again = read_back(copy.bytes()).header.features;
    EXPECT_EQ(again.command_line, all.header.features.command_line);
    EXPECT_EQ(again.build_ids.size(), all.header.features.build_ids.size());
    EXPECT_EQ(again.pmu_names, all.header.features.pmu_names);
    EXPECT_EQ(again.sections.contains(perfdata::Feature::cpu_topology),
              all.header.features.sections.contains(perfdata::Feature::cpu_topology));
  }
}

}  // namespace
}  // namespace scorch::test
