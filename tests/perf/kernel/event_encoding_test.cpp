// Encodings against independent sources: perf, libtraceevent by way of perf, and Intel's event tables.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "fake_machine.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/generic_events.h"
#include "perf/kernel/tracing_data.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::kernel {
namespace {

using AttrFields = std::map<std::string, uint64_t>;

/// What names and modifiers decide. perf also sets exclude_guest, in some versions.
AttrFields decided_fields(const perf_event_attr& attr) {
  return {{"type", attr.type},
          {"config", attr.config},
          {"{ bp_addr, config1 }", attr.config1},
          {"{ bp_len, config2 }", attr.config2},
          {"bp_type", attr.bp_type},
          {"exclude_user", attr.exclude_user},
          {"exclude_kernel", attr.exclude_kernel},
          {"exclude_hv", attr.exclude_hv},
          {"exclude_idle", attr.exclude_idle},
          {"exclude_host", attr.exclude_host},
          {"pinned", attr.pinned},
          {"precise_ip", attr.precise_ip}};
}

/// The attributes that `perf stat -vv` prints, without those of its retries.
std::vector<AttrFields> perf_encodings(const std::string& list, const EventRoots& roots) {
  const test::Finished perf =
      test::run({"perf", "stat", "-vv", "-e", list, "true"},
                {.environment = {"SYSFS_PATH=" + roots.sysfs, "TRACEFS_PATH=" + roots.tracefs}});
  std::vector<AttrFields> attempts;
  for (const std::string_view line : split(perf.err, '\n')) {
    if (line == "perf_event_attr:") attempts.push_back(decided_fields({}));
    const size_t gap = line.find("  ", 2);
    if (attempts.empty() || !line.starts_with("  ") || gap == std::string_view::npos) continue;
    const auto field = attempts.back().find(std::string(line.substr(2, gap - 2)));
    const std::string_view value = trimmed(line.substr(gap));
    if (field != attempts.back().end())
      field->second = parse_integer<uint64_t>(value.substr(0, value.find(' ')), 0).value();
  }
  attempts.erase(std::unique(attempts.begin(), attempts.end()), attempts.end());
  return attempts;
}

void expect_perfs_encodings(const std::string& list, const test::FakeMachine& machine) {
  std::vector<AttrFields> ours;
  for (const EventSpec& event : test::must(parse_events(list, machine.roots()))) {
    ours.push_back(decided_fields(event.attr));
  }
  EXPECT_THAT(perf_encodings(list, machine.roots()), testing::IsSupersetOf(ours)) << list;
}

TEST(EventEncoding, GenericNamesAndModifiersMatchPerf) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_KERNEL_SAMPLING();
  const test::FakeMachine machine;
  machine.add_core("cpu", 4);
  std::string list = "r1a8,l1d-read-miss,Data-TLB-write-access,faults:u,cs:k,cs:hk,cycles:Gpp,cycles:IH,faults:D";
  for (const GenericEvent& event : generic_events()) {
    if (event.name != "bpf-output") list += "," + event.name;
  }
  expect_perfs_encodings(list, machine);
  expect_perfs_encodings("{cs:k,faults}:u", machine);
}

TEST(EventEncoding, TermsAliasesAndBreakpointsMatchPerf) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT_KERNEL_SAMPLING();
  const test::FakeMachine machine;
  machine.add_core("cpu", 4);
  expect_perfs_encodings(
      "cpu/event=0x28f,umask=3,edge,cmask=2/u,cpu/config=0x1234,config1=5,config2=6/,cpu/mem-loads/k,mem-loads,"
      "cpu/event=1,umask=1,umask=4/,cpu/r1a8/,cpu/config=0x100,event=2/",
      machine);
  expect_perfs_encodings("mem:0x1000,mem:0x1000/8:w:u,mem:0x2000:x", machine);
}

TEST(EventEncoding, VendorNamesHaveIntelsCodes) {
  SKIP_WITHOUT(library("libpfm.so.4"));
  // libpfm4 has Intel's tables on x86 only.
  SKIP_WITHOUT(x86_64());
  // libpfm4 picks its processor once, so this needs a process of its own.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto encode = [] {
    for (const char* name : {"br_misp_retired.all_branches", "MEM_LOAD_RETIRED:L3_MISS:u", "uops_issued.any:c=1:i=1"}) {
      fmt::print(stderr, "{:x} ", test::must(parse_events(name)).at(0).attr.config & 0xff84ffff);
    }
    fmt::print(stderr, "{}", test::error_of(parse_events("mem_load_retired.l3_mis")));
    std::_Exit(0);
  };
  setenv("LIBPFM_FORCE_PMU", "skl", 1);
  EXPECT_EXIT(encode(), testing::ExitedWithCode(0), "^c5 20d1 180010e .*Did you mean 'mem_load_retired.l3_miss'");
  unsetenv("LIBPFM_FORCE_PMU");
}

TEST(TracingData, PerfDecodesFieldsFromIt) {
  SKIP_WITHOUT_PROGRAM("perf");
  const test::FakeMachine machine;
  machine.add_pmu("tracepoint", PERF_TYPE_TRACEPOINT, {});
  machine.add_tracepoint("made_up", "first", 700);
  machine.add_tracepoint("other", "second", 701);
  EXPECT_TRUE(test::must(tracing_data(test::must(parse_events("cs")), machine.roots())).empty());
  const auto events = test::must(parse_events("tracepoint/config=701/,made_up:first", machine.roots()));
  ByteBuffer data = test::must(tracing_data(events, machine.roots()));
  data.resize((data.size() + 7) / 8 * 8);

  // A piped perf.data: the attribute, the tracing data, and one sample.
  ByteBuffer file;
  ByteWriter writer(file);
  const auto header = [&](uint32_t type, size_t body) {
    writer.write(perf_event_header{type, 0, static_cast<uint16_t>(8 + body)});
  };
  writer.bytes(as_bytes("PERFILE2"));
  writer.u64(16);
  perf_event_attr attr = events[0].attr;
  attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
  header(64, sizeof attr + 8);
  writer.write(attr);
  writer.u64(1);
  header(66, 4);
  writer.u32(static_cast<uint32_t>(data.size()));
  writer.bytes(data);
  header(PERF_RECORD_SAMPLE, 40);
  writer.u32(7);
  writer.u32(7);
  writer.u32(28);
  writer.u64(701);
  writer.c_string("decoded");
  writer.zeros(12);

  const test::ScratchFolder folder;
  folder.write("piped", as_text(file));
  EXPECT_THAT(
      test::output_of({"sh", "-c", "cat piped | perf script -i - -F trace:event,trace"}, {.folder = folder.path()}),
      testing::HasSubstr("other:second: comm=decoded"));
}

}  // namespace
}  // namespace scorch::kernel
