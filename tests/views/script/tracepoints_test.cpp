#include "views/script/tracepoints.h"

#include <gtest/gtest.h>

#include <random>

#include "support/needs.h"

namespace scorch::script {
namespace {

constexpr uint16_t parcel_id = 7;
constexpr std::string_view parcel_print =
    R"fmt("to=%s count=%d kind=%s by=%pS bytes=%s", __get_str(to), REC->count, )fmt"
    R"fmt(__print_symbolic(REC->kind, { 1, "letter" }, { 2, "box" }), REC->sender, __print_hex(REC->bytes, REC->kind))fmt";

ByteBuffer parcel_formats(std::string_view print) {
  const std::string format = fmt::format(
      "name: parcel\nID: {}\nformat:\n"
      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
      "\tfield:void * sender;\toffset:8;\tsize:8;\tsigned:0;\n"
      "\tfield:__data_loc char[] to;\toffset:16;\tsize:4;\tsigned:0;\n"
      "\tfield:int count;\toffset:20;\tsize:4;\tsigned:1;\n"
      "\tfield:u32 kind;\toffset:24;\tsize:4;\tsigned:0;\n"
      "\tfield:u8 bytes[4];\toffset:28;\tsize:4;\tsigned:0;\n\nprint fmt: {}\n",
      parcel_id, print);
  ByteBuffer bytes;
  ByteWriter writer(bytes);
  writer.c_string("\x17\x08\x44tracing0.6");
  writer.u8(0);
  writer.u8(8);
  writer.u32(4096);
  for (const char* name : {"header_page", "header_event"}) {
    writer.c_string(name);
    writer.u64(0);
  }
  writer.u32(0);
  writer.u32(1);
  writer.c_string("post");
  writer.u32(1);
  writer.u64(format.size());
  writer.bytes(as_bytes(format));
  writer.zeros(16);
  return bytes;
}

ByteBuffer parcel(int32_t count, uint32_t kind, std::string_view to = "you") {
  ByteBuffer bytes;
  ByteWriter writer(bytes);
  writer.u64(parcel_id);
  writer.u64(0x1010);
  writer.u32(static_cast<uint32_t>(to.size() + 1) << 16 | 32);
  writer.i32(count);
  writer.u32(kind);
  writer.u32(0x04030201);
  writer.c_string(to);
  return bytes;
}

Tracepoints tracepoints_from(const ByteBuffer& formats) {
  return {formats, [](RuntimeAddress) { return symbols::Symbol{.name = "send", .start = 0x1000}; }};
}

std::string trace_text(Tracepoints& tracepoints, Bytes raw_data) {
  LineBuffer line;
  tracepoints.write_text(line, parcel_id, raw_data);
  return std::string(line.view());
}

std::string trace_json(Tracepoints& tracepoints, Bytes raw_data) {
  Output output;
  JsonWriter json(output);
  tracepoints.write_json(json, parcel_id, raw_data);
  return output.text();
}

TEST(Tracepoints, FollowThePrintFormat) {
  Tracepoints tracepoints = tracepoints_from(parcel_formats(parcel_print));
  EXPECT_EQ(trace_text(tracepoints, parcel(-3, 2, "a\nb")), "to=a\\nb count=-3 kind=box by=send+0x10 bytes=01 02");
  EXPECT_EQ(trace_json(tracepoints, parcel(-3, 2)),
            R"({"sender":"0x1010","to":"you","count":-3,"kind":2,"bytes":[1,2,3,4]})");
  EXPECT_TRUE(tracepoints.warnings().empty());
}

TEST(Tracepoints, FallBackOnPlainFieldsWhereTheLibraryWouldFail) {
  for (const char* print : {R"("%d", 1 / REC->count)", R"("%d", 1 % REC->count)", R"("%*d", REC->kind, 1)",
                            R"("%d", REC->bytes[REC->kind])", R"("%s", __print_hex(REC->bytes, REC->kind))"}) {
    Tracepoints tracepoints = tracepoints_from(parcel_formats(print));
    EXPECT_EQ(trace_text(tracepoints, parcel(0, 2'000'000'000)),
              "sender=0x1010 to=you count=0 kind=2000000000 bytes=[1,2,3,4]")
        << print;
  }
}

TEST(Tracepoints, ShowWhatAShortSampleHolds) {
  Tracepoints tracepoints = tracepoints_from(parcel_formats(parcel_print));
  EXPECT_EQ(trace_text(tracepoints, Bytes(parcel(5, 1)).first(24)), "sender=0x1010 count=5");
  ASSERT_EQ(tracepoints.warnings().size(), 1U);
  EXPECT_TRUE(tracepoints.warnings()[0].starts_with("1 tracepoint sample(s) are too short"));
}

TEST(Tracepoints, SurviveDamage) {
  // libtraceevent leaks memory when it rejects a format.
  SKIP_WITHOUT(no_sanitizer());
  std::mt19937 random(1);
  constexpr std::string_view syntax = "%/[]{}()*?:,\"-0199 \n\t;sdp";
  const int rounds = 200;
  int described = 0;
  for (int round = 0; round < rounds; ++round) {
    ByteBuffer formats = parcel_formats(parcel_print);
    for (int change = 0; change <= round % 3; ++change) {
      formats[random() % formats.size()] =
          static_cast<uint8_t>(round % 4 == 0 ? random() : syntax[random() % syntax.size()]);
    }
    Tracepoints tracepoints = tracepoints_from(formats);
    ByteBuffer sample = parcel(0, 2);
    for (int change = 0; change < 20; ++change) {
      EXPECT_EQ(trace_text(tracepoints, sample).find('\n'), std::string::npos);
      described += trace_json(tracepoints, sample) != "{}" ? 1 : 0;
      sample[random() % sample.size()] = static_cast<uint8_t>(random());
    }
  }
  EXPECT_GT(described, rounds) << "most damage leaves some fields";
}

}  // namespace
}  // namespace scorch::script
