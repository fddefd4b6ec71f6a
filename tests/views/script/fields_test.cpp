#include "views/script/fields.h"

#include <gmock/gmock.h>

#include "support/results.h"

namespace scorch::script {
namespace {

perf_event_attr timed_event(uint32_t type) {
  perf_event_attr attr{};
  attr.type = type;
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  return attr;
}

TEST(FieldSelection, ReplacesOrChangesTheDefaults) {
  FieldSelection selection;
  test::must(selection.apply("+pid,-dso"));
  test::must(selection.apply("trace:comm,bpf-output"));
  const Fields software = selection.fields_for(timed_event(PERF_TYPE_SOFTWARE), false);
  EXPECT_TRUE(software.has(Field::pid) && software.has(Field::sym));
  EXPECT_FALSE(software.has(Field::dso) || software.has(Field::cpu));
  EXPECT_EQ(selection.fields_for(timed_event(PERF_TYPE_TRACEPOINT), true), (Fields{Field::comm, Field::bpf_output}));

  test::must(selection.apply("sw:"));
  EXPECT_TRUE(selection.fields_for(timed_event(PERF_TYPE_SOFTWARE), false).empty());
}

TEST(FieldSelection, ExplainsMistakes) {
  FieldSelection selection;
  EXPECT_THAT(test::error_of(selection.apply("symbol")), testing::HasSubstr("no field 'symbol'"));
  EXPECT_THAT(test::error_of(selection.apply("comm,+ip")), testing::HasSubstr("before every field"));
  EXPECT_THAT(test::error_of(selection.apply("soft:ip")), testing::HasSubstr("no type of event"));

  test::must(selection.apply("cpu"));
  const perfdata::Header header = {.events = records::EventTable({{.attr = timed_event(PERF_TYPE_SOFTWARE)}})};
  EXPECT_THAT(test::error_of(selection.check(header)), testing::HasSubstr("--sample-cpu"));
}

}  // namespace
}  // namespace scorch::script
