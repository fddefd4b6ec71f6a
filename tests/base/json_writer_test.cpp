#include "base/json_writer.h"

#include <gtest/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace scorch {
namespace {

TEST(JsonWriter, AnyNameGivesJsonThatIsSafeInAPage) {
  Output output;
  JsonWriter json(output);
  json.begin_object().field("name", "</script>\"\\\n\xc3\xa9\xff").key("list").begin_array();
  json.value(-1).value(UINT64_MAX).value(true).value(std::nan("")).address(255).end_array().end_object().end_line();

  EXPECT_EQ(output.text().find('<'), std::string::npos);
  const auto parsed = nlohmann::json::parse(output.text());
  EXPECT_EQ(parsed["name"], "</script>\"\\\n\xc3\xa9\\xff");
  EXPECT_EQ(parsed["list"].dump(), R"([-1,18446744073709551615,true,null,"0xff"])");
}

}  // namespace
}  // namespace scorch
