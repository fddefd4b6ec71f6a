#include "sources/runtimes/code_table.h"

#include <gmock/gmock.h>

namespace scorch::runtimes {
namespace {

struct Announcements final : records::RecordSink {
  void add(records::RecordView record) override {
    const records::RuntimeCode code = records::parse_runtime_code(record).value();
    texts.push_back(std::string(code.function) + ":" + std::to_string(code.line));
  }
  std::vector<std::string> texts;
};

TEST(CodeTable, AnnouncesEachLineOnceInEachFile) {
  CodeTable table;
  const FunctionId work = table.id_of({.name = "work", .file = "a.py", .first_line = 3}).value();
  EXPECT_EQ(table.id_of({.name = "work", .file = "a.py", .first_line = 3}), work);
  EXPECT_NE(table.id_of({.name = "work", .file = "a.py", .first_line = 9}), work);

  const std::vector<uint64_t> chain = {0x1000, table.address_of({work, 4}).value(), table.address_of({work, 5}).value(),
                                       table.address_of({work, 4}).value()};
  Announcements sink;
  table.announce(Words(std::span(chain)), sink);
  table.announce(Words(std::span(chain)), sink);
  table.forget_announcements();
  table.announce(Words(std::span(chain).first(2)), sink);
  EXPECT_THAT(sink.texts, testing::ElementsAre("work:4", "work:5", "work:4"));
}

TEST(CodeTable, KeepsWhatItHasOnceItIsFull) {
  CodeTable table({.function_bytes = 1, .frames = 1});
  const FunctionId first = table.id_of({.name = "first"}).value();
  const uint64_t address = table.address_of({first, 1}).value();
  EXPECT_FALSE(table.is_full());
  EXPECT_EQ(table.id_of({.name = "second"}), std::nullopt);
  EXPECT_EQ(table.address_of({first, 2}), std::nullopt);
  EXPECT_TRUE(table.is_full());
  EXPECT_EQ(table.id_of({.name = "first"}), first);
  EXPECT_EQ(table.address_of({first, 1}), address);
}

}  // namespace
}  // namespace scorch::runtimes
