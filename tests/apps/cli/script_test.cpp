// `script`, and the views of `report` that show single records. perf is the oracle wherever it can be.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "base/text.h"
#include "code/unwind/call_chain.h"
#include "support/programs.h"
#include "support/recording_builder.h"

namespace scorch::test {
namespace {

using testing::HasSubstr;

Arguments with_prefix(Arguments prefix, const Arguments& rest) {
  prefix.insert(prefix.end(), rest.begin(), rest.end());
  return prefix;
}

std::vector<nlohmann::json> script_json(const std::string& file, const Arguments& more = {}) {
  const std::string text = output_of(scorch(with_prefix({"script", "-i", file, "--format", "json"}, more)));
  std::vector<nlohmann::json> objects;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) objects.push_back(nlohmann::json::parse(line));
  }
  return objects;
}

/// What perf 6.1 and later versions have in common. They pad columns differently, and later ones give a frame's address
/// in memory and not in its file, which leaves the same offset in the page.
std::string without_layout(std::string_view line) {
  std::vector<std::string_view> words = split(line, ' ');
  std::erase_if(words, [](std::string_view word) { return trimmed(word).empty(); });
  constexpr size_t page_digits = 3;
  if (line.starts_with('\t') && !words.empty() && words[0].size() > page_digits) {
    words[0].remove_prefix(words[0].size() - page_digits);
  }
  return fmt::format("{}", fmt::join(words, " "));
}

class ScriptTest : public testing::Test {
 protected:
  void perf_record(const Arguments& arguments, const Arguments& launcher = {}) {
    output_of(with_prefix(with_prefix(launcher, {"perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-o", file_}),
                          arguments));
  }
  std::string workload() { return build_workload(folder_, "shares.c", {"-fno-omit-frame-pointer"}); }

  void expect_same_as_perf(const Arguments& arguments) {
    const Arguments all = with_prefix(arguments, {"-i", file_});
    const std::string theirs = output_of(with_prefix({"perf"}, all), {.folder = folder_.path()});
    const std::string ours = output_of(scorch(all));
    const auto their_lines = split(theirs, '\n');
    const auto our_lines = split(ours, '\n');
    ASSERT_GT(their_lines.size(), 1U);
    ASSERT_EQ(our_lines.size(), their_lines.size()) << testing::PrintToString(arguments);
    const bool same_layout = is_available(needs::perf_6_1());
    const auto compared = [&](std::string_view line) { return same_layout ? std::string(line) : without_layout(line); };
    for (size_t index = 0; index < our_lines.size(); ++index) {
      ASSERT_EQ(compared(our_lines[index]), compared(their_lines[index]))
          << "line " << index + 1 << " of " << testing::PrintToString(arguments);
    }
  }

  ScratchFolder folder_;
  std::string file_ = folder_ / "perf.data";
};

class ScriptAndPerf : public ScriptTest {
  void SetUp() override {
    SKIP_WITHOUT_PROGRAM("perf");
    SKIP_WITHOUT_SAMPLING();
  }
};

// Which names the system's libraries get depends on how perf was built and on the debug packages. So names are
// compared for the samples in the workload, and everything else for all samples.
TEST_F(ScriptAndPerf, AgreeOnFramePointerStacks) {
  perf_record({"-g", "-e", "cpu-clock", "--", workload(), "100"});
  expect_same_as_perf({"script", "--no-inline", "--symbols", "half,three_tenths,fifth"});
  expect_same_as_perf({"script", "--no-inline", "--ns", "-F", "+pid,-sym,-symoff"});
  expect_same_as_perf({"script", "--no-inline", "--max-stack", "1", "-F", "ip,dso"});
  expect_same_as_perf({"script", "-G", "-F", "-sym,-symoff", "--show-mmap-events", "--show-task-events"});
}

TEST_F(ScriptAndPerf, AgreeOnKernelFrames) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  perf_record({"-g", "--kernel-callchains", "-e", "context-switches:k", "-c", "1", "--", "sleep", "0.01"});
  expect_same_as_perf({"script", "--no-inline", "--max-stack", "3"});
}

TEST_F(ScriptAndPerf, AgreeOnFlatSamplesOfAGroup) {
  perf_record({"-e", "{cpu-clock:u,task-clock:u}:S", "--sample-cpu", "--switch-events", "--", workload(), "100"});
  expect_same_as_perf({"script", "--symbols", "half,three_tenths,fifth"});
  expect_same_as_perf({"script", "-F", "comm,tid,cpu,misc,time,period,event", "--show-switch-events"});
  expect_same_as_perf({"report", "--stats"});
}

TEST_F(ScriptAndPerf, AgreeOnSwitches) {
  perf_record({"-e", "cpu-clock:u", "--switch-events", "--", "sh", "-c", "sleep 0.01; sleep 0.01"});
  expect_same_as_perf({"script", "--show-switch-events", "-F", "-ip,-sym,-dso,-symoff"});

  const std::string theirs = output_of({"perf", "script", "-i", file_, "--show-switch-events", "-F", "tid"});
  std::vector<std::string> expected;
  for (const std::string_view line : split(theirs, '\n')) {
    if (line.find("PERF_RECORD_SWITCH") != std::string_view::npos) expected.push_back(without_layout(line));
  }
  std::vector<std::string> found;
  for (const nlohmann::json& object : script_json(file_, {"--show-switch-events"})) {
    if (object.contains("record")) {
      found.push_back(without_layout(object["tid"].dump() + " " + object["text"].get<std::string>()));
    }
  }
  EXPECT_GE(found.size(), 4U);
  EXPECT_EQ(found, expected);
}

TEST_F(ScriptAndPerf, AgreeOnSwitchesOfWholeCpus) {
  RecordingBuilder builder;
  builder.comm(7, "app");
  for (const int misc :
       {0, PERF_RECORD_MISC_SWITCH_OUT, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT}) {
    ByteBuffer other;
    ByteWriter(other).i32(812);
    ByteWriter(other).i32(1234567);
    builder.record(records::RecordType::context_switch_cpu_wide, other, static_cast<uint16_t>(misc), 7);
  }
  builder.write(file_);
  expect_same_as_perf({"script", "--show-switch-events"});
}

TEST_F(ScriptAndPerf, AgreeOnAddressesAndRegisters) {
  perf_record({"-e", "page-faults:u", "-c", "1", "-d", "-W", "-I", "--user-regs", "--code-page-size", "--", "true"});
  expect_same_as_perf({"script", "-F", "tid,addr,weight,ins_lat,ip,iregs,uregs,code_page_size"});
  // Later versions have other words for the levels of memory.
  if (is_available(needs::perf_6_1())) {
    expect_same_as_perf({"script", "-F", "tid,addr,data_src,weight,ins_lat,ip,iregs,uregs,code_page_size"});
  }
}

TEST_F(ScriptAndPerf, AgreeOnTracepoints) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  SKIP_WITHOUT(tracefs());
  perf_record({"-e", "sched:sched_process_exec,sched:sched_process_exit,raw_syscalls:sys_enter", "--", "/bin/true"},
              with_tracefs({}));
  expect_same_as_perf({"script"});
  EXPECT_EQ(script_json(file_, {"--event", "sched:sched_process_exec"}).at(0)["trace"]["filename"], "/bin/true");
}

TEST_F(ScriptAndPerf, AgreeOnTheHeader) {
  perf_record({"-e", "{cpu-clock:u,page-faults:u}", "-k", "mono", "--", "true"});
  const std::string ours = output_of(scorch({"report", "--header-only", "-i", file_}));
  const std::string theirs = output_of({"perf", "report", "--header-only", "-I", "-i", file_});
  size_t compared = 0;
  for (const std::string_view line : split(theirs, '\n')) {
    for (const char* start : {"# hostname", "# nrcpus", "# cpuid", "# cmdline", "# group", "# sibling", "# CPU", "#  L",
                              "# node", "# memory", "# clockid:", "# reference"}) {
      if (!line.starts_with(start)) continue;
      EXPECT_THAT(ours, HasSubstr(std::string(line) + "\n"));
      ++compared;
    }
  }
  EXPECT_GT(compared, 8U);
  const auto json =
      nlohmann::json::parse(output_of(scorch({"report", "--header-only", "--format", "json", "-i", file_})));
  EXPECT_EQ(json["groups"][0]["members"], 2);
  EXPECT_EQ(json["trailer"], false);
}

TEST_F(ScriptTest, JsonHoldsEveryField) {
  records::Event event = RecordingBuilder::event(
      "all", RecordingBuilder::default_fields | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_READ |
                 PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
  event.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
  const std::vector<uint64_t> read = {30, 400, 100, 100};
  const std::vector<uint64_t> chain = {PERF_CONTEXT_USER, 0x1010, 0x9000};
  const std::vector<uint64_t> branches = {0x1004, 0x1008, 0x51};
  RecordingBuilder builder({event});
  builder.comm(7, "a\"\n\xff").mmap(7, 0x1000, 0x1000, "/nowhere/app").at(5'000'000'000);
  builder.sample({.level = CpuLevel::user,
                  .exact_ip = true,
                  .ip = RuntimeAddress{0x1010},
                  .pid = 7,
                  .tid = 7,
                  .address = 0xabc,
                  .stream_id = 3,
                  .cpu = 2,
                  .period = 30,
                  .read = Words(read).bytes(),
                  .callchain = Words(chain),
                  .raw = as_bytes("\x01\x02\x03\x04"),
                  .branches = Words(branches),
                  .weight = 71,
                  .data_source = 0x10268100142});
  EXPECT_EQ(script_json(builder.write(file_)).at(0), nlohmann::json::parse(R"({
    "event": "all", "comm": "a\"\n\\xff", "pid": 7, "tid": 7, "cpu": 2, "time": 5000000000, "period": 30,
    "ip": "0x1010", "exact": true, "level": "user", "address": "0xabc", "id": 100, "stream_id": 3, "weight": 71,
    "stack": [{"ip": "0x1010", "dso": "app", "symbol": "[unknown]"},
              {"ip": "0x9000", "dso": "[unknown]", "symbol": "[unknown]"}],
    "callchain": ["0xfffffffffffffe00", "0x1010", "0x9000"], "raw": "01020304", "data_source": "0x10268100142",
    "read": [{"event": "all", "id": 100, "value": 120, "raw": 30, "enabled": 400, "running": 100}],
    "branches": [{"from": {"ip": "0x1004", "dso": "app", "symbol": "[unknown]"},
                  "to": {"ip": "0x1008", "dso": "app", "symbol": "[unknown]"}, "mispredicted": true, "cycles": 5}],
    "memory": {"operation": "load", "level": "L1", "remote": false, "tlb": "hit", "snoop": "none", "latency": 71}})"));
}

TEST_F(ScriptTest, MarksCutStacksAndKeepsNamesOnOneLine) {
  records::Event event = RecordingBuilder::event("cpu-clock");
  event.attr.sample_max_stack = unwind::unwound_max_stack;
  RecordingBuilder builder({event});
  builder.comm(7, "a\nb")
      .mmap(7, 0x1000, 0x1000, "/x\x1b")
      .lost(4)
      .sample(7, {0x1010, 0x1020, records::truncated_chain_marker})
      .write(file_);
  EXPECT_EQ(output_of(scorch({"script", "-i", file_, "--show-lost-events"})),
            "swapper     0 [000]     1.000002: PERF_RECORD_LOST lost 4\n"
            "a\\nb     7 [000]     1.000003:       1000 cpu-clock: \n"
            "\t              10 [unknown] (/x\\x1b)\n"
            "\t              20 [unknown] (/x\\x1b)\n"
            "\t               0 [truncated] ([unknown])\n\n");
}

TEST_F(ScriptTest, AClosedPipeEndsItQuietly) {
  RecordingBuilder builder;
  for (int index = 0; index < 10'000; ++index) {
    builder.sample(7, {0x1010});
  }
  builder.write(file_);
  for (const Arguments& view : {Arguments{"script"}, Arguments{"report", "-D"}}) {
    const Arguments shell = {"bash", "-o", "pipefail", "-c", R"("$@" | head -c 1)", "-"};
    const Finished finished = run(with_prefix(shell, scorch(with_prefix(view, {"-i", file_}))));
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.err, "");
  }
}

using IbsValues = std::map<std::string, std::string>;

/// For each sample in a dump, the values in its IBS lines by "register" and by "register.Field".
std::vector<IbsValues> ibs_values_in(const std::string& dump) {
  std::vector<IbsValues> samples(1);
  for (const std::string_view line : split(dump, '\n')) {
    if (line.find("PERF_RECORD_SAMPLE") != std::string_view::npos) samples.emplace_back();
    const size_t tab = line.find(":\t");
    if (tab == std::string_view::npos) continue;
    const std::string name(line.substr(0, tab));
    std::string label = name;
    for (const std::string_view word : split(line.substr(tab + 2), ' ')) {
      if (word.empty()) continue;
      const bool is_value = label == name || (word[0] >= '0' && word[0] <= '9');
      if (is_value) samples.back()[label] = word.substr(0, word.find('='));
      label = name + "." + std::string(word);
    }
  }
  samples.pop_back();
  return samples;
}

/// perf 6.1 prints these although they mean nothing.
void drop_invalid_ibs_values(IbsValues& values, bool has_line_state) {
  if (values.empty()) return;
  const auto is_clear = [&](const std::string& field) {
    const auto found = values.find("ibs_op_data3." + field);
    return found != values.end() && found->second == "0";
  };
  if (is_clear("DcLinAddrValid")) {
    std::erase_if(values, [](const auto& value) { return value.first.find("Tlb") != std::string::npos; });
  }
  if (is_clear("LdOp") || is_clear("DcMiss")) values.erase("ibs_op_data3.DcMissLat");
  if (!has_line_state) values.erase("ibs_op_data2.CacheHitSt");
}

RecordingBuilder random_ibs_recording(const std::string& cpu_id, bool zen4) {
  std::vector<records::Event> events;
  for (const char* name : {"ibs_fetch//", "ibs_op//"}) {
    events.push_back(RecordingBuilder::event(
        name, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW));
    events.back().attr.type = static_cast<uint32_t>(9 + events.size());
  }
  RecordingBuilder builder(events);
  builder.features.cpu_id = cpu_id;
  builder.features.pmu_names = {{10, "ibs_fetch"}, {11, "ibs_op"}};
  if (zen4) builder.features.pmu_capabilities["ibs_op"]["zen4_ibs_extensions"] = "1";

  std::mt19937_64 random(8);
  for (size_t index = 0; index < 400; ++index) {
    const bool is_op = index % 2 != 0;
    const uint64_t valid = index % 7 == 6 ? 0 : uint64_t{3} << (is_op ? 17 : 48);
    ByteBuffer registers;
    ByteWriter writer(registers);
    writer.u32(zen4 ? 0xbff : 0x3ff);
    // perf prints the largest periods as negative numbers.
    writer.u64((random() | valid) & ~(is_op ? uint64_t{1} << 26 : 0));
    for (int left = is_op ? 7 : 3; left > 0; --left) {
      writer.u64(random());
    }
    builder.use_event(index % 2).sample({.level = CpuLevel::user, .pid = 7, .tid = 7, .raw = registers});
  }
  return builder;
}

TEST_F(ScriptTest, RandomIbsRegistersMeanWhatTheyDoInPerf) {
  SKIP_WITHOUT_PROGRAM("perf");
  for (const std::string cpu : {"23,49", "25,1", "25,33", "25,17"}) {
    random_ibs_recording("AuthenticAMD," + cpu + ",0", cpu == "25,17").write(file_);
    std::vector<IbsValues> theirs = ibs_values_in(output_of({"perf", "report", "-D", "-i", file_}));
    std::vector<IbsValues> ours = ibs_values_in(output_of(scorch({"report", "-D", "-i", file_})));
    ASSERT_EQ(theirs.size(), 400U);
    ASSERT_EQ(ours.size(), 400U);
    ASSERT_GT(theirs[1].size(), 20U);
    for (size_t index = 0; index < ours.size(); ++index) {
      drop_invalid_ibs_values(theirs[index], cpu == "23,49" || cpu == "25,17");
      // perf leaves out the reserved codes above 12.
      const auto source = ours[index].find("ibs_op_data2.DataSrc");
      if (source != ours[index].end() && std::stoi(source->second) > 12) ours[index].erase(source);
      ASSERT_EQ(ours[index], theirs[index]) << "sample " << index << " on " << cpu;
    }
  }
}

TEST_F(ScriptTest, ShowsIbsFieldsAndCountsShortRecords) {
  RecordingBuilder builder = random_ibs_recording("AuthenticAMD,25,17,0", true);
  builder.sample({.pid = 7, .tid = 7, .raw = as_bytes("tiny")}).write(file_);
  const Finished text = run(scorch({"script", "-i", file_}));
  EXPECT_THAT(text.out, HasSubstr("ibs_op//: max_count="));
  EXPECT_THAT(text.err, HasSubstr("1 IBS sample(s) is too short"));

  const std::vector<nlohmann::json> samples = script_json(file_);
  EXPECT_FALSE(samples.back().contains("ibs"));
  EXPECT_EQ(samples[0]["ibs"]["kind"], "fetch");
  for (const nlohmann::json& sample : samples) {
    if (sample["event"] != "ibs_op//" || !sample.contains("ibs")) continue;
    EXPECT_EQ(sample["ibs"].contains("branch_taken"), sample["ibs"]["branch"]);
    EXPECT_NE(sample["ibs"].contains("rip"), sample["ibs"]["rip_invalid"]);
  }
}

TEST_F(ScriptTest, ShowsEveryCorpusFile) {
  SKIP_WITHOUT(corpus());
  const auto corpus = corpus_folder();
  for (const auto& entry : std::filesystem::directory_iterator(*corpus + "/files")) {
    const std::string file = entry.path();
    const auto stats = nlohmann::json::parse(output_of(scorch({"report", "--stats", "--format", "json", "-i", file})));
    EXPECT_THAT(output_of(scorch({"report", "--header-only", "-i", file})), HasSubstr("# event : name = ")) << file;
    // The large ones add time and nothing else.
    if (entry.file_size() > 200'000) continue;
    int64_t samples = 0;
    for (const nlohmann::json& event : stats["events"]) {
      samples += event["samples"].get<int64_t>();
    }
    const std::string text = output_of(scorch({"script", "-F", "event", "-i", file}));
    EXPECT_EQ(std::count(text.begin(), text.end(), '\n'), samples) << file;
    EXPECT_THAT(output_of(scorch({"report", "-D", "-i", file})), HasSubstr("Aggregated stats:")) << file;
  }
}

}  // namespace
}  // namespace scorch::test
