#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "views/table/csv.h"
#include "views/table/json.h"
#include "views/table/text.h"

namespace scorch::table {
namespace {

Column column_of(const std::string& name, Role role, std::vector<Cell> cells) {
  return {name, name, role, [cells = std::move(cells)](size_t row) { return cells[row]; }};
}

Table two_rows() {
  return {2,
          {column_of("share", Role::share, {97.5, 2.5}), column_of("zeros", Role::figure, {uint64_t{0}, Cell()}),
           column_of("pid", Role::key, {int64_t{-1}, int64_t{12345}}),
           column_of("page", Role::key, {RuntimeAddress{0x7000}, Cell()}),
           column_of("name", Role::key, {std::string("=a,\"b\"\x1b"), std::string("a_rather_long_function_name")})}};
}

std::string as_text(const Table& table, const TextLayout& layout, const TextStyle& style = {}) {
  Output output;
  TextTable text(table, layout, style);
  text.write_heading(output);
  for (size_t row = 0; row < table.row_count; ++row) {
    text.write_row(output, row);
  }
  return output.text();
}

TEST(Table, AsTextAlignsNumbersRightAndKeepsNamesPrintable) {
  EXPECT_EQ(as_text(two_rows(), {.hides_empty_figures = true}),
            "#  share    pid    page  name\n"
            "  97.50%     -1  0x7000  =a,\"b\"\\x1b\n"
            "   2.50%  12345       -  a_rather_long_function_name\n");
}

TEST(Table, OnATerminalOnlyNamesGiveWay) {
  EXPECT_THAT(as_text(two_rows(), {.least_name_width = 8}, {.width = 43}),
              testing::EndsWith("   2.50%      -  12345       -  a_ra...name\n"));
}

TEST(Table, AsJsonKeepsTypesAndLeavesOutAbsentCells) {
  Output output;
  JsonWriter json(output);
  write_json(json, two_rows());
  EXPECT_EQ(nlohmann::json::parse(output.text()), nlohmann::json::parse(R"([
      {"share": 97.5, "zeros": 0, "pid": -1, "page": "0x7000", "name": "=a,\"b\"\u001b"},
      {"share": 2.5, "pid": 12345, "name": "a_rather_long_function_name"}])"));
}

TEST(Table, AsCsvSharesOneHeaderAndGuardsOnlyText) {
  const Table other{1, {constant_column("name", std::string("x")), constant_column("name", std::string("label"))}};
  Output output;
  write_csv(output, std::vector{two_rows(), other});
  EXPECT_EQ(output.text(),
            "share,zeros,pid,page,name,name\n"
            "97.50,0,-1,0x7000,\"'=a,\"\"b\"\"\\x1b\",\n"
            "2.50,,12345,,a_rather_long_function_name,\n"
            ",,,,x,label\n");
}

}  // namespace
}  // namespace scorch::table
