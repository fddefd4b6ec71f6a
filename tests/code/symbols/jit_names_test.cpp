#include "code/symbols/jit_names.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>

#include "support/paths.h"
#include "support/seeds.h"

namespace scorch::symbols {
namespace {

using testing::HasSubstr;

/// Writes jitdump files as the specification lays them out.
class JitdumpText {
 public:
  struct Header {
    bool swapped = false;
    uint32_t padding = 0;
    uint64_t flags = 0;
  };
  struct Line {
    uint64_t address;
    uint32_t number;
    std::string file;
  };

  explicit JitdumpText(Header header) : swapped_(header.swapped) {
    text_ = u32(0x4a695444) + u32(1) + u32(40) + u32(62) + u32(header.padding) + u32(7) + u64(0) + u64(header.flags);
  }
  JitdumpText() : JitdumpText(Header()) {}

  const std::string& text() const { return text_; }

  /// The code is the name's first letter over and over, and its index is its time.
  JitdumpText& load(Timestamp time, uint64_t start, uint64_t size, const std::string& name) {
    const std::string code(size, name[0]);
    return record(0, time, u32(7) + u32(7) + u64(start) + u64(start) + u64(size) + u64(time) + name + '\0' + code);
  }

  JitdumpText& move(Timestamp time, uint64_t index, uint64_t from, uint64_t to, uint64_t size) {
    return record(1, time, u32(7) + u32(7) + u64(to) + u64(from) + u64(to) + u64(size) + u64(index));
  }

  JitdumpText& lines(uint64_t start, const std::vector<Line>& lines) {
    std::string body = u64(start) + u64(lines.size());
    for (const Line& line : lines) {
      body += u64(line.address) + u32(line.number) + u32(0) + line.file + '\0';
    }
    return record(2, 0, body);
  }

  JitdumpText& record(uint32_t type, Timestamp time, const std::string& body) {
    text_ += u32(type) + u32(static_cast<uint32_t>(16 + body.size())) + u64(time) + body;
    return *this;
  }

 private:
  template <class T>
  std::string bytes_of(T value) const {
    if (swapped_) value = byte_swapped(value);
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
  std::string u32(uint32_t value) const { return bytes_of(value); }
  std::string u64(uint64_t value) const { return bytes_of(value); }

  bool swapped_;
  std::string text_;
};

class JitNamesTest : public testing::Test {
 protected:
  JitNames& with_map(std::string_view text) {
    test::keep_as_seed("fuzz_jit", text);
    folder_.write("tmp/perf-7.map", text);
    return names_.emplace(files_, module_);
  }

  JitNames& with_dump(std::string_view bytes, SampleClock clock = {}) {
    test::keep_as_seed("fuzz_jit", bytes);
    module_.jitdump_path = "/work/jit-7.dump";
    folder_.write("work/jit-7.dump", bytes);
    return names_.emplace(files_, module_, clock);
  }

  void append(std::string_view file, std::string_view bytes) {
    std::ofstream(folder_ / file, std::ios::app) << bytes;
    names_->refresh(module_);
  }

  CodeAddress at(uint64_t address, Timestamp time) const {
    return {.offset = address, .generation = names_->generation_at(RuntimeAddress{address}, time)};
  }

  std::string_view name_at(uint64_t address, Timestamp time = 0) const {
    return names_->symbol_at(at(address, time)).value_or(Symbol{.name = "none"}).name;
  }

  std::string line_at(uint64_t address, Timestamp time) const {
    std::vector<SourceFrame> frames;
    names_->append_source(at(address, time), frames);
    return frames.empty() ? "none" : fmt::format("{}:{}", frames[0].file, frames[0].line);
  }

  test::ScratchFolder folder_;
  store::JitFiles files_{folder_.path(), false};
  Module module_{.kind = ModuleKind::jit, .pid = 7};
  std::optional<JitNames> names_;
};

TEST_F(JitNamesTest, TheNewestMapEntryWinsWhereItReaches) {
  with_map("1000 100 old\n1040 20 inside\n10f0 20 across the end\n2000 10 small\n1ff0 40 around\n");
  EXPECT_EQ(name_at(0xfff), "none");
  EXPECT_EQ(name_at(0x103f), "old");
  EXPECT_EQ(name_at(0x1040), "inside");
  EXPECT_EQ(name_at(0x1060), "old");
  EXPECT_EQ(name_at(0x10f0), "across the end");
  EXPECT_EQ(name_at(0x1110), "none");
  EXPECT_EQ(name_at(0x2000), "around");
}

TEST_F(JitNamesTest, MapsReadTheSameInEverySpelling) {
  for (const char* text : {"a0 10 f (x)\nb0 10 g\n", "0xa0 0x10 f (x)\n0X00B0 0x10 g\n", "a0 10 f (x)\r\nb0 10 g\r\n",
                           "\n\na0 10 f (x)\n \nb0 10 g\n\n", "\357\273\277a0 10 f (x)\nb0 10 g",
                           "a0 10 f (x)\rb0 10 g\r", " a0\t10\tf (x) \nb0  10  g\n"}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(with_map(text).problem(), HasSubstr("does not list this code"));
    EXPECT_EQ(name_at(0xa0), "f (x)");
    EXPECT_EQ(name_at(0xbf), "g");
  }
}

TEST_F(JitNamesTest, NamesABadLineAndKeepsTheOthers) {
  EXPECT_THAT(with_map("a0 10 f\nsome words here\nb0 10 g\n").problem(), HasSubstr("line 2 of"));
  EXPECT_EQ(name_at(0xb0), "g");
}

TEST_F(JitNamesTest, FollowsAMapThatGrowsOrIsWrittenAnew) {
  with_map("a0 10 first\nb0 10 sec");
  const std::string_view kept = name_at(0xa0);
  append("tmp/perf-7.map", "ond\nc0 10 third\n");
  EXPECT_EQ(name_at(0xb0), "second");
  EXPECT_EQ(name_at(0xc0), "third");

  folder_.write("tmp/perf-7.map", "b0 10 a longer file than the one that was here before\n");
  names_->refresh(module_);
  EXPECT_EQ(name_at(0xa0), "none");
  EXPECT_THAT(std::string(name_at(0xb0)), HasSubstr("a longer file"));
  EXPECT_EQ(kept, "first");
}

TEST_F(JitNamesTest, NamesTheRuntimesFlag) {
  for (const auto& [runtime, flag] : {std::pair("node", "--perf-basic-prof"), std::pair("python3.12", "-X perf"),
                                      std::pair("java", "-XX:+PreserveFramePointer")}) {
    module_.runtime = runtime;
    EXPECT_THAT(with_map("").problem(), HasSubstr(flag));
  }
}

TEST_F(JitNamesTest, JitdumpNamesByTimeInEitherByteOrder) {
  for (const bool swapped : {false, true}) {
    JitdumpText dump({.swapped = swapped});
    dump.load(100, 0x1000, 0x5000, "big").record(4, 150, "unwinding").load(200, 0x10f0, 0x20, "small");
    const JitNames& names = with_dump(dump.load(300, 0x1000, 0x100, "last").text());
    EXPECT_EQ(name_at(0x10f0, 99), "none");
    EXPECT_EQ(name_at(0x10f0, 100), "big");
    EXPECT_EQ(name_at(0x10f0, 299), "small");
    EXPECT_EQ(name_at(0x10f0, 300), "last");
    EXPECT_EQ(name_at(0x1100, 300), "small");
    EXPECT_EQ(name_at(0x5fff, 300), "big");
    EXPECT_EQ(name_at(0x6000, 300), "none");
    EXPECT_EQ(names.generation_start(at(0x1100, 300).generation), 200U);
    EXPECT_EQ(names.code_of(at(0x1100, 300)), ByteBuffer(0x20, 's'));
  }
}

TEST_F(JitNamesTest, LinesMoveWithTheirCode) {
  JitdumpText dump;
  dump.lines(0x1000, {{0x1004, 10, "a.js"}, {0x1010, 11, "\xff"}, {0x1020, 3, "b.js"}}).load(100, 0x1000, 0x30, "f");
  with_dump(dump.move(200, 100, 0x1000, 0x8000, 0x30).load(300, 0x1000, 0x30, "g").text());
  EXPECT_EQ(line_at(0x1003, 100), "none");
  EXPECT_EQ(line_at(0x100f, 100), "a.js:10");
  EXPECT_EQ(line_at(0x1010, 100), "a.js:11");
  EXPECT_EQ(name_at(0x1010, 200), "none");
  EXPECT_EQ(name_at(0x8010, 199), "none");
  EXPECT_EQ(name_at(0x8010, 200), "f");
  EXPECT_EQ(line_at(0x802f, 200), "b.js:3");
  EXPECT_EQ(line_at(0x1010, 300), "none");
}

TEST_F(JitNamesTest, UndoesTheShiftOfV8sLines) {
  JitdumpText dump({.padding = 0xdeadbeef});
  with_dump(dump.lines(0x1000, {{0x1040, 1, "a.js"}, {0x1050, 2, "a.js"}}).load(100, 0x1000, 0x20, "f").text());
  EXPECT_EQ(line_at(0x100f, 100), "a.js:1");
  EXPECT_EQ(line_at(0x1010, 100), "a.js:2");
}

TEST_F(JitNamesTest, MendsTheFileNamesThatV8Overwrote) {
  const std::string overwritten = std::string("\xc2\xe5q\0\0\0 garbage..", 16) + "loop.js";
  JitdumpText dump({.padding = 0xdeadbeef});
  dump.lines(0x1000, {{0x1040, 3, overwritten}, {0x1050, 4, overwritten}});
  dump.load(100, 0x1000, 0x20, "JS:*f /some/long/path/loop.js:2:17");
  dump.lines(0x2000, {{0x2040, 3, overwritten}, {0x2050, 4, overwritten}});
  with_dump(dump.load(100, 0x2000, 0x20, "JS:*g /some/long/path/else.js:2:17").text());
  EXPECT_EQ(line_at(0x100f, 100), "/some/long/path/loop.js:3");
  EXPECT_EQ(line_at(0x1010, 100), "/some/long/path/loop.js:4");
  EXPECT_EQ(line_at(0x2010, 100), "none");
}

TEST_F(JitNamesTest, ATornTailWaitsForItsRest) {
  JitdumpText dump;
  const size_t first_end = dump.load(100, 0x1000, 8, "f").text().size();
  const std::string whole = dump.load(200, 0x2000, 8, "g").text();
  for (size_t size = 0; size < whole.size(); ++size) {
    with_dump(whole.substr(0, size));
    EXPECT_EQ(name_at(0x1000, 500), size >= first_end ? "f" : "none");
    EXPECT_EQ(name_at(0x2000, 500), "none");
    append("work/jit-7.dump", whole.substr(size));
    EXPECT_EQ(name_at(0x2000, 500), "g");
  }
}

TEST_F(JitNamesTest, WithoutACommonClockOnlyUnsharedAddressesHaveNames) {
  const auto check = [&](uint64_t flags, Timestamp epoch, bool monotonic, const char* fix) {
    JitdumpText dump({.flags = flags});
    dump.load(epoch + 100, 0x1000, 0x20, "f").load(epoch + 200, 0x1010, 0x20, "g");
    with_map("1000 100 from the map\n");
    const JitNames& names = with_dump(dump.text(), {.is_monotonic = monotonic});
    EXPECT_EQ(name_at(0x1000, 5), "f");
    EXPECT_EQ(name_at(0x1010, 150), "none");
    EXPECT_EQ(name_at(0x1020, 5), "g");
    EXPECT_EQ(name_at(0x1030, 5), "from the map");
    EXPECT_EQ(names.generation_start(at(0x1020, 5).generation), 0U);
    EXPECT_THAT(names.problem(), HasSubstr(fix));
  };
  check(1, 0, true, "JITDUMP_USE_ARCH_TIMESTAMP");
  check(0, 1'700'000'000'000'000'000, true, "not on the monotonic clock");
  check(0, 0, false, "-k mono");
}

TEST_F(JitNamesTest, SaysWhatIsWrongWithAJitdumpFile) {
  EXPECT_THAT(with_dump(std::string(100, 'x')).problem(), HasSubstr("is not a jitdump file"));
  EXPECT_THAT(with_dump(JitdumpText().load(1, 0x1000, 8, "f").record(0, 2, "short").text()).problem(),
              HasSubstr("is damaged at byte 106"));
  EXPECT_EQ(name_at(0x1000, 5), "f");
}

}  // namespace
}  // namespace scorch::symbols
