// `report --mem` and `report -b`, on generated files, on the corpus and live.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "base/text.h"
#include "sources/ingest/load_profile.h"
#include "support/programs.h"
#include "support/recording_builder.h"

namespace scorch::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

json precise_report(const std::string& file, const std::string& mode, const std::string& keys) {
  return json::parse(output_of(scorch({"report", mode, "-i", file, "-s", keys, "--format", "json"})));
}

/// The row that has all of `keys`, or an empty one.
json row_with(const json& rows, const json& keys) {
  for (const json& row : rows) {
    json merged = row;
    merged.update(keys);
    if (merged == row) return row;
  }
  return json::object();
}

#define EXPECT_ROW(rows, text) EXPECT_FALSE(row_with(rows, json::parse(text)).empty()) << (rows).dump(1)

// Bits of the op registers DATA and DATA3.
constexpr uint64_t mispredicted_branch = uint64_t{3} << 36;
constexpr uint64_t rip_invalid = uint64_t{1} << 38;
constexpr uint64_t address_valid = 1 << 17;
constexpr uint64_t load_bits = 1 | address_valid;
constexpr uint64_t store_bits = 2 | address_valid;
constexpr uint64_t l1_miss = 1 << 7;
constexpr uint64_t l2_miss = l1_miss | 1 << 20;
constexpr uint64_t tlb_miss = 3 << 2;

class GeneratedIbs : public testing::Test {
 protected:
  struct Op {
    uint64_t ip = 0x1010;
    uint64_t data = 0;
    uint64_t data2 = 0;
    uint64_t data3 = 0;
    uint64_t address = 0x7000;
    Pid pid = 7;
    Pid tid = 7;
  };

  GeneratedIbs() : builder_({ibs_event("ibs_fetch//", 10), ibs_event("ibs_op//", 11)}) {
    builder_.features.pmu_names = {{10, "ibs_fetch"}, {11, "ibs_op"}};
    builder_.features.cpu_id = "AuthenticAMD,25,17,0";
    builder_.comm(7, "=app\x1b").mmap(7, 0x1000, 0x1000, "/none/app").thread(7, 8).fork(7, 9);
  }

  static records::Event ibs_event(const char* name, uint32_t type) {
    records::Event event = RecordingBuilder::event(name, RecordingBuilder::default_fields | PERF_SAMPLE_RAW);
    event.attr.type = type;
    return event;
  }

  void add_registers(size_t event, const Op& where, std::initializer_list<uint64_t> registers) {
    ByteBuffer bytes;
    ByteWriter writer(bytes);
    writer.u32(0xbff);
    for (const uint64_t value : registers) {
      writer.u64(value);
    }
    builder_.use_event(event).sample({.level = CpuLevel::user,
                                      .ip = RuntimeAddress{where.ip},
                                      .pid = where.pid,
                                      .tid = where.tid,
                                      .period = 16,
                                      .raw = bytes});
  }

  void add(const Op& op) {
    const uint64_t rip = (op.data & rip_invalid) != 0 ? 0x1999 : op.ip;
    add_registers(1, op, {0x60000, rip, op.data, op.data2, op.data3, op.address, 0, 0});
  }

  json report(const std::string& keys) const { return precise_report(builder_.write(file_), "--mem", keys); }

  ScratchFolder folder_;
  std::string file_ = folder_ / "perf.data";
  RecordingBuilder builder_;
};

TEST_F(GeneratedIbs, LevelsAndLatenciesAddUp) {
  for (uint64_t latency = 1; latency <= 200; ++latency) {
    add({.data2 = 3, .data3 = load_bits | l2_miss | latency << 32, .address = 0x7000 + 32 * latency});
  }
  add({.ip = 0x1020, .data3 = load_bits});
  add({.ip = 0x1020, .data3 = load_bits | l1_miss | tlb_miss | uint64_t{14} << 32});
  add({.ip = 0x1020, .data2 = 0x13, .data3 = load_bits | l2_miss | uint64_t{500} << 32});
  add({.ip = 0x1020, .data3 = store_bits | l2_miss});
  add({.ip = 0x1030});

  const json rows = report("symbol")["events"][0]["accesses"];
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["symbol"], "0x10");
  EXPECT_ROW(rows, R"({"symbol":"0x10","loads":200,"dram":200,"mean_latency":100.5,"p99_latency":198,"period":3200})");
  EXPECT_ROW(rows, R"({"symbol":"0x20","loads":3,"stores":1,"misses":3,"l1":1,"l2":1,"remote":1,"unknown":1,
                       "tlb_misses":1,"mean_latency":257,"max_latency":500})");
  EXPECT_ROW(report("page")["events"][0]["accesses"], R"({"page":"0x8000","pid":7,"samples":73})");
  EXPECT_ROW(report("dcacheline")["events"][0]["accesses"], R"({"dcacheline":"0x7040","total_latency":5})");
}

TEST_F(GeneratedIbs, FetchesAndOpsHaveTablesOfTheirOwn) {
  constexpr uint64_t valid = uint64_t{7} << 48;
  add_registers(0, {}, {valid | uint64_t{10} << 32, 0x1010, 0, 0});
  add_registers(0, {}, {valid | uint64_t{1} << 51 | uint64_t{3} << 55 | uint64_t{90} << 32, 0x1010, 0, 0});
  add({.data = mispredicted_branch | 30 << 16});
  add({.data = uint64_t{1} << 37 | 20 << 16});
  add({.data = 10 << 16});

  const json events = report("symbol_daddr")["events"];
  EXPECT_ROW(events[0]["fetches"],
             R"({"symbol":"0x10","misses":1,"l1_tlb_misses":1,"tlb_misses":1,"mean_latency":50})");
  EXPECT_ROW(events[1]["ops"], R"({"samples":3,"branches":2,"mispredicted":1,"mean_tag_to_retire":20})");
}

TEST_F(GeneratedIbs, InvalidAddressesAndShortRecordsAreChargedToNothing) {
  add({.data3 = load_bits | l1_miss | uint64_t{12} << 32});
  add({.ip = 0x1020, .data = rip_invalid, .data3 = load_bits});
  add({.data3 = 1, .address = 0x9000});
  add_registers(1, {}, {0x60000, 0x1010});

  const json result = report("symbol,page");
  const json& rows = result["events"][0]["accesses"];
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_THAT(rows.dump(), testing::Not(testing::AnyOf(HasSubstr("0x9000"), HasSubstr("0x999"))));
  EXPECT_THAT(result["warnings"].dump(),
              testing::AllOf(HasSubstr("1 IBS sample(s) is too short"), HasSubstr("1 IBS sample(s) as invalid")));
  for (const char* command : {"report", "script"}) {
    EXPECT_THAT(output_of(scorch({command, "-i", file_})), testing::Not(testing::ContainsRegex("(0x|1)999")));
  }

  const auto annotated = [&](const char* symbol) {
    return json::parse(output_of(scorch({"annotate", "-i", file_, "--format", "json", symbol})))["instructions"];
  };
  EXPECT_ROW(annotated("0x10"), R"({"accesses":2,"misses":1,"mean_latency":12})");
  EXPECT_EQ(annotated("0x20").at(0).value("accesses", 0), 0);
}

TEST_F(GeneratedIbs, ExportsAndDiffsWeighAccessesByTheirLatency) {
  const auto load_from_dram = [&](uint64_t ip, uint64_t latency) {
    add({.ip = ip, .data2 = 3, .data3 = load_bits | l2_miss | latency << 32});
  };
  load_from_dram(0x1010, 300);
  load_from_dram(0x1020, 100);
  add({.ip = 0x1020, .data3 = load_bits});
  add({.ip = 0x1030, .data = 7 << 16});
  const std::string before = builder_.write(folder_ / "before.data");
  load_from_dram(0x1020, 50);
  builder_.write(file_);

  const auto folded = [&](const Arguments& more) {
    Arguments words = {"export", "--mem", "--format", "folded", "--weight", "period", "-i", before};
    words.insert(words.end(), more.begin(), more.end());
    return output_of(scorch(words));
  };
  EXPECT_EQ(folded({}), "=app\\x1b;0x10 300\n=app\\x1b;0x20 100\n");
  EXPECT_THAT(folded({"--event", "ibs_op//:ops"}), HasSubstr(";0x30 7\n"));
  EXPECT_EQ(folded({"--only", "mem=l1"}), "=app\\x1b;0x20 16\n");

  const json diff = json::parse(output_of(scorch({"diff", "--mem", "-s", "mem", "--format", "json", before, file_})));
  EXPECT_EQ(diff["unit"], "cycles");
  EXPECT_ROW(diff["rows"], R"({"mem":"dram","before":400,"after":450,"after_samples":3})");
  EXPECT_ROW(diff["rows"], R"({"mem":"l1","before":0,"after":0,"after_samples":1})");
  EXPECT_THAT(
      output_of(scorch({"diff", "--mem", "-s", "mem", "--format", "csv", before, file_})),
      testing::StartsWith("mem,before,after,delta,noise,significant,before_samples,after_samples\ndram,400,450,50,"));
}

TEST_F(GeneratedIbs, ADiffShowsMissesThatAFixHasRemoved) {
  for (int count = 0; count < 100; ++count) {
    add({.data3 = load_bits});
  }
  const std::string fixed = builder_.write(folder_ / "fixed.data");
  for (int count = 0; count < 100; ++count) {
    add({.ip = 0x1020, .data2 = 3, .data3 = load_bits | l2_miss | uint64_t{300} << 32});
  }
  builder_.write(file_);

  for (const Arguments& filter : {Arguments{}, {"--only", "mem=dram"}, {"-S", "0x20"}}) {
    Arguments words = {"diff", "--mem", "-s", "mem", "--format", "json", file_, fixed};
    words.insert(words.end(), filter.begin(), filter.end());
    const json diff = json::parse(output_of(scorch(words)));
    EXPECT_EQ(diff["event"], "ibs_op//:accesses");
    EXPECT_ROW(diff["rows"], R"({"mem":"dram","before":30000,"after":0,"significant":true})");
  }
  EXPECT_EQ(run(scorch({"diff", "--mem", "--only", "mem=dram", "--fail-above", "5", fixed, file_})).status, 3);
  EXPECT_EQ(run(scorch({"diff", "--mem", "--event", "ibs_op//:ops", "-s", "mem", fixed, file_})).status, 1);
  EXPECT_FALSE(json::parse(output_of(
      scorch({"report", "--mem", "--event", "ibs_op//:ops", "--format", "json", "-i", file_})))["events"][0]
                   .contains("accesses"));
}

TEST(BranchDiff, TheBranchesOfOneSampleCountAsOneDraw) {
  // Each sample catches one of two loops, with all of its 32 branches. Which one is a toss of a coin.
  std::mt19937 random(1);
  const ScratchFolder folder;
  const auto recorded = [&](const std::string& name) {
    RecordingBuilder builder(
        {RecordingBuilder::event("cycles", RecordingBuilder::default_fields | PERF_SAMPLE_BRANCH_STACK)});
    builder.mmap(7, 0x1000, 0x1000, "/none/first").mmap(7, 0x2000, 0x1000, "/none/second");
    for (int sample = 0; sample < 200; ++sample) {
      const uint64_t loop = random() % 2 == 0 ? 0x1010 : 0x2010;
      std::vector<uint64_t> words;
      for (int branch = 0; branch < 32; ++branch) {
        words.insert(words.end(), {loop + 8, loop, 0});
      }
      builder.sample({.level = CpuLevel::user,
                      .ip = RuntimeAddress{loop},
                      .pid = 7,
                      .tid = 7,
                      .branches = Words(std::span<const uint64_t>(words))});
    }
    return builder.write(folder / name);
  };
  for (int pair = 0; pair < 10; ++pair) {
    EXPECT_EQ(run(scorch({"diff", "-b", "--fail-above", "1", recorded("before.data"), recorded("after.data")})).status,
              0);
  }
}

TEST_F(GeneratedIbs, NoOutputDependsOnTheNumberOfThreads) {
  for (uint64_t index = 0; index < 60'000; ++index) {
    add({.ip = 0x1000 + index % 7 * 16,
         .data2 = index % 4,
         .data3 = (index % 3 == 0 ? store_bits : load_bits) | l2_miss | index % 97 << 32,
         .address = 0x7000 + index % 1000 * 8,
         .tid = index % 5 == 0 ? 8 : 7});
    if (index % 1000 == 0) builder_.round();
  }
  builder_.write(file_);
  for (Arguments view : {Arguments{"report", "-s", "dcacheline,mem"}, {"export", "--format", "pprof"}}) {
    view.insert(view.end(), {"--mem", "-i", file_, "-j", "1"});
    const std::string alone = output_of(scorch(view));
    view.back() = "4";
    EXPECT_TRUE(output_of(scorch(view)) == alone) << view[0];
  }
}

TEST_F(GeneratedIbs, EveryViewCountsShortRecords) {
  add({.data3 = load_bits});
  add_registers(0, {}, {uint64_t{7} << 48, 0x1010, 0});
  add_registers(0, {}, {uint64_t{7} << 48, 0x1010});
  add_registers(1, {}, {0x60000, 0x1010, 0, 0, 0, 0});
  add_registers(1, {}, {0x60000, 0x1010, 0, 0, 0, 0});
  builder_.write(file_);
  for (Arguments view : {Arguments{"report"}, {"report", "--mem"}, {"report", "-D"}, {"script"}}) {
    view.insert(view.end(), {"-i", file_});
    EXPECT_THAT(run(scorch(view)).err, HasSubstr(" 3 IBS sample(s) is too short")) << view[0] << " " << view[1];
  }
  EXPECT_THAT(run(scorch({"report", "-b", "-i", file_})).err, HasSubstr("have no branch stacks"));
}

TEST_F(GeneratedIbs, SamplesHaveNoSkidThoughNoPrecisionWasAskedFor) {
  add({});
  ingest::Recording recording = must(ingest::Recording::open({.path = builder_.write(file_)}));
  const profile::Profile profile = must(ingest::load_profile(recording, {}, {}));
  EXPECT_EQ(std::ranges::count(profile.events, true, &profile::Event::precise), 2);
}

TEST_F(GeneratedIbs, OnlyLinesWithSeveralWritersAreShared) {
  const auto touch = [&](uint64_t bits, uint64_t address, Pid tid) {
    add({.data3 = bits, .address = address, .pid = tid == 9 ? 9 : 7, .tid = tid});
  };
  touch(store_bits, 0x7000, 7);
  touch(store_bits, 0x7000, 7);
  touch(store_bits, 0x7038, 8);
  touch(store_bits, 0x7040, 7);
  touch(store_bits, 0x7040, 8);
  // One writer with a reader, and the same address in another process.
  touch(store_bits, 0x7080, 7);
  touch(load_bits, 0x7088, 8);
  touch(store_bits, 0x7090, 9);

  const json lines = report("symbol")["shared_lines"];
  ASSERT_EQ(lines.size(), 4U);
  EXPECT_ROW(lines, R"({"dcacheline":"0x7000","sharing":"false","offset":0,"tid":7,"stores":2})");
  EXPECT_ROW(lines, R"({"dcacheline":"0x7000","sharing":"false","offset":56,"tid":8,"stores":1})");
  EXPECT_ROW(lines, R"({"dcacheline":"0x7040","sharing":"true","offset":0,"tid":8})");

  EXPECT_THAT(output_of(scorch({"report", "--mem", "-i", file_})),
              testing::AllOf(HasSubstr("several threads write: 2"), HasSubstr("=app\\x1b")));
  const std::string csv = output_of(scorch({"report", "--mem", "-i", file_, "--format", "csv"}));
  EXPECT_THAT(csv, HasSubstr("'=app\\x1b"));
  const auto rows = split(trimmed(csv), '\n');
  for (const std::string_view row : rows) {
    EXPECT_EQ(split(row, ',').size(), split(rows.front(), ',').size()) << row;
  }
}

TEST(PreciseReport, SaysWhatToRecordWhereTheSamplesTellNothing) {
  const ScratchFolder folder;
  const std::string file = RecordingBuilder().sample(7, {0x1000}).write(folder / "perf.data");
  for (const std::string mode : {"--mem", "-b"}) {
    const Finished finished = run(scorch({"report", mode, "-i", file}));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("scorch record " + mode));
    EXPECT_EQ(run(scorch({"report", mode, "-i", file, "-s", "pid_to"})).status, 2);
  }
}

/// The cells of each row of `perf report`.
std::vector<std::vector<std::string>> perf_rows(const std::string& file, const char* mode, const char* keys) {
  const ScratchFolder home;
  const std::string text = output_of({"perf", "report", "-f", mode, "--stdio", "-n", "-g", "none", "--no-children",
                                      "-t", ";", "-w", "9,12,99,99,99,99", "-s", keys, "-i", file},
                                     {.folder = home.path()});
  std::vector<std::vector<std::string>> rows;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    rows.emplace_back();
    for (const std::string_view cell : split(line, ';')) {
      rows.back().emplace_back(trimmed(cell));
    }
  }
  return rows;
}

using Sums = std::map<std::string, uint64_t>;

TEST(PreciseCorpus, LoadsAreAsInPerf) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT(corpus());
  const std::string file = *corpus_folder() + "/files/q-pebs-weight-struct-5.17.data";
  Sums theirs;
  for (const auto& row : perf_rows(file, "--mem-mode", "dso,mem,tlb,local_weight")) {
    const uint64_t samples = std::stoull(row.at(1));
    const std::string level = row.at(3).starts_with("LFB") ? "fill_buffer" : lower_case(row.at(3).substr(0, 2));
    theirs[row.at(2) + " " + level] += samples;
    theirs[row.at(2) + " tlb"] += row.at(4).ends_with("miss") ? samples : 0;
    theirs[row.at(2) + " cycles"] += samples * std::stoull(row.at(5));
  }
  Sums ours;
  const json report = precise_report(file, "--mem-mode", "dso,mem");
  for (const json& row : report["events"][0]["accesses"]) {
    const std::string dso = row["dso"];
    ours[dso + " " + row["mem"].get<std::string>()] += row["loads"].get<uint64_t>();
    ours[dso + " tlb"] += row["tlb_misses"].get<uint64_t>();
    ours[dso + " cycles"] += row["total_latency"].get<uint64_t>();
  }
  EXPECT_FALSE(ours.empty());
  EXPECT_EQ(ours, theirs);
}

TEST(PreciseCorpus, BranchesAreAsInPerf) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT(corpus());
  // perf counts the entries that the hardware left empty as branches in whatever is mapped at address 0.
  const std::map<std::string, std::string> at_zero = {{"q-branch-4.14", "[unknown]"},
                                                      {"q-amd-branch-spec", "[unknown]"},
                                                      {"q-raw-callgraph-branch-3.4", "[kernel.kallsyms]"}};
  for (const auto& [name, dso] : at_zero) {
    const std::string file = *corpus_folder() + "/files/" + name + ".data";
    Sums theirs;
    for (const auto& row : perf_rows(file, "-b", "dso_from,dso_to,mispredict")) {
      const std::string ends = row.at(2) + " " + row.at(3);
      theirs[ends] += std::stoull(row.at(1));
      theirs[ends + " missed"] += row.at(4) == "Y" ? std::stoull(row.at(1)) : 0;
    }
    Sums ours;
    const json report = precise_report(file, "-b", "dso");
    for (const json& row : report["events"][0]["branches"]) {
      const std::string ends = row["dso_from"].get<std::string>() + " " + row["dso_to"].get<std::string>();
      ours[ends] += row["samples"].get<uint64_t>();
      ours[ends + " missed"] += row.value("mispredicted", uint64_t{0});
    }
    EXPECT_FALSE(ours.empty()) << name;
    const std::string entries = output_of({"perf", "script", "-f", "-F", "brstack", "-i", file});
    const std::string empty_ends = fmt::format("{0} {0}", dso);
    for (const std::string_view entry : split(entries, ' ')) {
      if (!entry.starts_with("0x0/0x0/")) continue;
      ++ours[empty_ends];
      ours[empty_ends + " missed"] += entry.starts_with("0x0/0x0/M") ? 1U : 0U;
    }
    EXPECT_EQ(ours, theirs) << name;
  }
}

void expect_known_arrays(const Arguments& flags) {
  SCOPED_TRACE(flags.back());
  const ScratchFolder folder;
  const std::string program = build_workload(folder, "known_arrays.c", flags);
  const std::string file = folder / "perf.data";
  output_of(scorch({"record", "-o", file, "--mem", "-e", "page-faults", "-c", "1", "--", program}));
  const json rows = precise_report(file, "--mem", "symbol,symbol_daddr")["events"][0]["accesses"];
  EXPECT_ROW(rows, R"({"symbol":"fill_large","symbol_daddr":"large_table","samples":48})");
  EXPECT_ROW(rows, R"({"symbol":"fill_the_small","symbol_daddr":"small_table","samples":16})");
  EXPECT_ROW(rows, R"({"symbol":"fill_mapped_memory","symbol_daddr":"[anon]","samples":32})");

  const std::string lines = output_of(scorch({"script", "-F", "addr,sym,ip", "-i", file}));
  const auto names_the_table = [](std::string_view line) { return line.find(" large_table ") != line.npos; };
  EXPECT_EQ(std::ranges::count_if(split(lines, '\n'), names_the_table), 48);

  std::filesystem::remove(program);
  const json packed = precise_report(file, "--mem", "srcfile,symbol_daddr")["events"][0]["accesses"];
  EXPECT_ROW(packed, R"({"srcfile":"known_arrays.c","symbol_daddr":"large_table","samples":48})");
}

TEST(PreciseLive, PageFaultsFindTheirArraysAlsoWithoutTheBinary) {
  SKIP_WITHOUT_SAMPLING();
  expect_known_arrays({"-g"});
  // This gives .bss a segment of its own.
  expect_known_arrays({"-g", "-DALIGNMENT=65536"});
  expect_known_arrays({"-g", "-DALIGNMENT=65536", "-no-pie"});
}

TEST(PreciseLive, PageFaultsHaveCallTreesAndExports) {
  SKIP_WITHOUT_SAMPLING();
  const ScratchFolder folder;
  const std::string file = folder / "perf.data";
  output_of(scorch({"record", "-o", file, "--mem", "-g", "-e", "page-faults", "-c", "1", "--",
                    build_workload(folder, "known_arrays.c")}));

  const Arguments of_the_table = {"--mem", "--only", "data=large_table", "-i", file};
  const auto view = [&](Arguments words) {
    words.insert(words.end(), of_the_table.begin(), of_the_table.end());
    return output_of(scorch(words));
  };
  EXPECT_THAT(view({"report", "-s", "symbol_daddr", "-g"}),
              testing::ContainsRegex("48 +large_table\n +fill_large\n +main\n"));
  EXPECT_ROW(json::parse(view({"report", "-s", "symbol", "--children", "--format", "json"}))["events"][0]["accesses"],
             R"({"symbol":"main","samples":0,"total_percent":100})");
  EXPECT_THAT(view({"export", "--format", "folded"}),
              testing::MatchesRegex("known_arrays;_start;[^\n]*;main;fill_large 48\n"));
}

TEST(PreciseLive, IbsSamplesLoadsAndFetches) {
  SKIP_WITHOUT(ibs());
  SKIP_WITHOUT_KERNEL_SAMPLING();
  const ScratchFolder folder;
  const Finished recorded = run(scorch({"record", "--mem", "-e", "ibs_op//,ibs_fetch//", "-c", "100000", "--",
                                        build_workload(folder, "shares.c"), "200"}),
                                {.folder = folder.path()});
  ASSERT_EQ(recorded.status, 0) << recorded.err;
  const json events = precise_report(folder / "perf.data", "--mem", "symbol")["events"];
  ASSERT_EQ(events.size(), 2U);
  EXPECT_FALSE(events[0].at("accesses").empty());
  EXPECT_ROW(events[0].at("ops"), R"({"symbol":"half"})");
  EXPECT_ROW(events[1].at("fetches"), R"({"symbol":"half"})");
}

}  // namespace
}  // namespace scorch::test
