#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>

#include "support/programs.h"
#include "support/recording_builder.h"

namespace scorch::cli {
namespace {

/// Samples by "EVENT SYMBOL". It also checks that `pack` keeps them, and that nothing is called damaged or unknown.
std::map<std::string, int> simpleperf_rows(const std::string& path) {
  const auto rows_of = [](const std::string& file) {
    const test::Finished finished =
        test::run(test::scorch({"report", "-i", file, "--sort", "symbol", "--no-children", "--format", "json"}));
    EXPECT_EQ(finished.err, "") << file;
    const auto report = nlohmann::json::parse(finished.out);
    std::map<std::string, int> rows;
    for (const auto& event : report["events"]) {
      for (const auto& row : event["rows"]) {
        rows[event["name"].get<std::string>() + " " + row["symbol"].get<std::string>()] += row["samples"].get<int>();
      }
    }
    return rows;
  };
  const test::ScratchFolder folder;
  test::output_of(test::scorch({"pack", "-i", path, "-o", folder / "packed.data"}));
  EXPECT_EQ(rows_of(folder / "packed.data"), rows_of(path));
  return rows_of(path);
}

TEST(Simpleperf, RealFilesAreWholeAndHaveTheirNames) {
  SKIP_WITHOUT(corpus());
  const std::string corpus = *test::corpus_folder();
  const auto tracepoints = simpleperf_rows(corpus + "/more/simpleperf-tracepoint.data");
  int samples = 0;
  for (const auto& [row, count] : tracepoints) {
    samples += count;
  }
  EXPECT_EQ(samples, 45);
  EXPECT_TRUE(tracepoints.contains("sched:sched_switch __schedule"));

  // The first form of the symbols without file offsets, the same with them, and the form in protocol buffers.
  auto oldest = simpleperf_rows(corpus + "/more/simpleperf-symbols.data");
  EXPECT_GT(oldest["cycles:HG func2"], 200);
  EXPECT_GT(oldest["cycles:HG main"], 200);
  auto android = simpleperf_rows(corpus + "/files/aosp-simpleperf-arm64.data");
  EXPECT_EQ(android["cpu-cycles:u Loop"], 179);
  EXPECT_GT(android["cpu-cycles:u soinfo::gnu_lookup"], 0);
  EXPECT_EQ(simpleperf_rows(corpus + "/files/aosp-simpleperf-sample-read.data")["instructions _dl_addr"], 1);
}

/// simpleperf does not run here, so this lays out its records as its record.h describes them.
TEST(Simpleperf, SplitKernelSymbolsAndLateEventIdsAreRead) {
  test::RecordingBuilder builder({test::RecordingBuilder::event("first"), test::RecordingBuilder::event("second")});
  constexpr uint64_t text = 0xffffffc000080000;
  std::string kallsyms;
  for (uint64_t index = 0; index < 4000; ++index) {
    kallsyms += fmt::format("{:x} T function_{}\n", text + index * 0x100, index);
  }
  kallsyms.resize((kallsyms.size() + 12 + 7) / 8 * 8 - 12, '\n');
  ByteBuffer whole;
  ByteWriter writer(whole);
  writer.u32(32769);
  writer.u16(static_cast<uint16_t>((kallsyms.size() + 12) >> 16));
  writer.u16(static_cast<uint16_t>(kallsyms.size() + 12));
  writer.u32(static_cast<uint32_t>(kallsyms.size()));
  writer.bytes(as_bytes(kallsyms));
  for (size_t at = 0; at < whole.size(); at += 60000) {
    builder.record(records::RecordType{32772}, Bytes(whole).subspan(at, std::min<size_t>(60000, whole.size() - at)));
  }
  builder.record(records::RecordType{32773}, {});
  builder.mmap({.level = CpuLevel::kernel,
                .pid = -1,
                .start = RuntimeAddress{text},
                .length = 1 << 24,
                .protection = PROT_EXEC,
                .path = "[kernel.kallsyms]"});
  const std::array<uint64_t, 3> late_ids = {1, 1, 777};
  builder.record(records::RecordType{32774}, Words(std::span<const uint64_t>(late_ids)).bytes());
  records::Sample sample{.level = CpuLevel::kernel, .ip = RuntimeAddress{text + 3900 * uint64_t{0x100}}, .period = 1};
  sample.id = 777;
  builder.sample(sample);

  const test::ScratchFolder folder;
  for (const int level : {0, 1}) {
    EXPECT_THAT(simpleperf_rows(builder.write(folder / "perf.data", {.compression_level = level})),
                testing::ElementsAre(testing::Pair("second function_3900", 1)));
  }
}

}  // namespace
}  // namespace scorch::cli
