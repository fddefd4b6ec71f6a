// Against two real shards. Starting them takes a second, so each test covers a whole story.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <regex>
#include <thread>

#include "base/text.h"
#include "sources/clickhouse/fetch.h"
#include "sources/clickhouse/push.h"
#include "sources/ingest/load_profile.h"
#include "support/namesakes.h"
#include "support/profiles.h"
#include "support/programs.h"
#include "support/recording_builder.h"
#include "support/results.h"

namespace scorch::test {
namespace {

using testing::HasSubstr;
using testing::Not;

template <class Condition>
void eventually(const Condition& holds) {
  for (int tries = 0; !holds(); ++tries) {
    if (tries == 2000) throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  }
}

uint64_t samples_in(const profile::Profile& profile) {
  return profile.events[EventId{}].total.samples;
}

class Cluster : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(clickhouse_server());
    const std::string started = control({"start", folder / "cluster"});
    first = split(started, '\n').at(1);
    second = split(started, '\n').at(2);
    output_of(scorch({"fleet", "init", "--to", first, "--to", second, "--cluster", "local"}));
  }
  void TearDown() override {
    if (!first.empty()) control({"stop", folder / "cluster"});
  }

  static std::string control(Arguments arguments) {
    arguments.insert(arguments.begin(), source_path("scripts/local-cluster"));
    return output_of(arguments, {.environment = {"LIFETIME=300"}});
  }

  /// Returns its host and port.
  std::string start_proxy(const Arguments& more = {}) {
    Arguments command = {"python3", source_path("tests/sources/clickhouse/faulty_proxy.py"), folder.path(), first};
    command.insert(command.end(), more.begin(), more.end());
    folder.write("fault", "");
    proxy.emplace(command);
    eventually([&] { return text_of("port").ends_with('\n'); });
    return "127.0.0.1:" + std::string(trimmed(text_of("port")));
  }

  std::string text_of(std::string_view name) const { return read_file(folder / name).value_or(""); }
  Finished command(Arguments arguments, std::vector<std::string> environment = {}) const {
    return run(scorch(std::move(arguments)), {folder.path(), std::move(environment)});
  }
  Result<profile::Profile> fetch(const clickhouse::Query& query = {}) const {
    return fetch_profile(must(clickhouse::Server::at(second)), query, {.stacks = true, .threads = true});
  }

  ScratchFolder folder;
  std::string first;
  std::string second;
  std::optional<Running> proxy;
};

TEST_F(Cluster, GivesTheSameViewsAsTheFile) {
  SKIP_WITHOUT_SAMPLING();
  ASSERT_EQ(command({"record", "-e", "cpu-clock:u", "--", build_workload(folder, "shares.c", {"-g"}), "200"}).status,
            0);
  ASSERT_EQ(command({"push", "--to", first}).status, 0);
  EXPECT_THAT(command({"push", "--to", second}).err, HasSubstr("already"));
  for (Arguments view : std::vector<Arguments>{{"report"},
                                               {"report", "--format", "json", "--sort", "tid,cpu,srcline"},
                                               {"report", "--no-children", "--no-inline", "--symbols", "half"},
                                               {"report", "--no-children", "-g", "none", "--sort", "comm,dso,symbol"},
                                               {"export", "--format", "folded"}}) {
    const std::string from_file = command(view).out;
    EXPECT_NE(from_file, "");
    view.insert(view.end(), {"--from", second, "--since", "1h"});
    // A server does not know how an event was sampled, and has no code to annotate.
    const std::regex only_for_files(", the kernel was not sampled|\n(#\n)?# Next: .*");
    EXPECT_EQ(command(view).out, std::regex_replace(from_file, only_for_files, ""));
  }
  EXPECT_THAT(command({"report", "--from", first, "--until", "1h"}).err, HasSubstr("no recording"));
}

TEST_F(Cluster, AddsUpTheKindsOfCoreAndKnowsARecordingThatWasPushedWithThemApart) {
  std::vector events = {RecordingBuilder::event("cpu_core/cycles/"), RecordingBuilder::event("cpu-clock"),
                        RecordingBuilder::event("cpu_atom/cycles/")};
  events[0].attr.type = events[2].attr.type = PERF_TYPE_HARDWARE;
  events[0].attr.config = uint64_t{4} << 32;
  events[2].attr.config = uint64_t{8} << 32;
  RecordingBuilder builder(events);
  builder.features.pmu_names = {{4, "cpu_core"}, {8, "cpu_atom"}};
  builder.sample(7, {0x1000}, 1).use_event(2).sample(7, {0x1000}, 3);
  const std::string path = builder.write(folder / "perf.data");
  ASSERT_EQ(command({"push", "--to", first}).status, 0);
  EXPECT_EQ(command({"report", "--from", second, "--sort", "pmu", "--format", "csv"}).out,
            "event,percent,samples,period,pmu\ncycles,75.00,1,3,cpu_atom\ncycles,25.00,1,1,cpu_core\n");

  // Earlier releases pushed each kind as an event of its own.
  ingest::Recording recording = must(ingest::Recording::open({.path = path}));
  const profile::Profile apart =
      must(ingest::load_profile(recording, clickhouse::pushed_detail, {.events = {"cpu_core", "cpu_atom"}}));
  ASSERT_EQ(apart.events.size(), 3U);
  EXPECT_EQ(must(push_profile(must(clickhouse::Server::at(first)), apart, {})), clickhouse::Pushed::already_there);
}

TEST_F(Cluster, GetsCommandLinesOnlyWhenAsked) {
  const auto push = [&](const std::string& host, const std::string& line, Arguments more) {
    RecordingBuilder builder;
    builder.features.hostname = host;
    builder.exec(7, "app").command_line({.time = 1'000'000'000, .pid = 7, .text = line}).sample(7, {0x1000}, 1);
    builder.exec(7, "unread").sample(7, {0x1000}, 3);
    more.insert(more.begin(), {"push", "-i", builder.write(folder / host), "--to", first});
    EXPECT_EQ(command(more).status, 0);
  };
  const Arguments report = {"report", "--from", second, "--sort", "cmdline", "--format", "csv"};
  push("one", "app --password secret", {});
  EXPECT_THAT(command(report).err, HasSubstr("--cmdline"));
  push("two", "app --port 80", {"--cmdline"});
  EXPECT_EQ(command(report).out,
            "event,percent,samples,period,cmdline\ncpu-clock,50.00,2,4,\ncpu-clock,37.50,1,3,unread\n"
            "cpu-clock,12.50,1,1,app --port 80\n");
}

TEST_F(Cluster, GetsCommandLinesFromARecorderOnlyWhenAsked) {
  SKIP_WITHOUT_SAMPLING();
  const Arguments record = {"record", "-e", "page-faults:u", "-c", "1", "--every", "1h", "--to", first};
  for (const Arguments& rest : std::vector<Arguments>{{"sleep", "0.51"}, {"--cmdline", "sleep", "0.52"}}) {
    Arguments words = record;
    words.insert(words.end(), rest.begin(), rest.end());
    ASSERT_EQ(command(words).status, 0);
  }
  EXPECT_THAT(command({"report", "--from", second, "--sort", "cmdline"}).out,
              testing::AllOf(HasSubstr("sleep 0.52"), Not(HasSubstr("sleep 0.51"))));
}

TEST_F(Cluster, KeepsNamesakesApartAndWorksWithTheFirstReleasesTables) {
  SKIP_WITHOUT_SAMPLING();
  const auto folded = [&](const Arguments& source) {
    Arguments words = {"export", "--format", "folded", "--no-inline", "-S", "work,step"};
    words.insert(words.end(), source.begin(), source.end());
    return command(words);
  };
  for (const std::string& url : {first, second}) {
    must(must(clickhouse::Server::at(url)).execute("DROP TABLE scorch.signatures_v1"));
  }
  ASSERT_EQ(command({"push", "-i", record_namesakes(folder, "old"), "--to", first, "--label", "era=old"}).status, 0);
  const Finished merged = folded({"--from", second});
  EXPECT_THAT(merged.out, HasSubstr(";main;work;work 20\n"));
  EXPECT_THAT(merged.err, HasSubstr("fleet init"));
  const Finished compared = command({"diff", "--from", second, "--format", "json", "era=old", "era=old"});
  EXPECT_THAT(compared.out, testing::AllOf(HasSubstr("fleet init"), testing::Not(HasSubstr("may lack samples"))));

  output_of(scorch({"fleet", "init", "--to", first, "--to", second, "--cluster", "local"}));
  const std::string file = record_namesakes(folder, "new");
  ASSERT_EQ(command({"push", "-i", file, "--to", first, "--label", "era=new"}).status, 0);
  EXPECT_THAT(folded({"-i", file}).out, HasSubstr(";main;work(int);work(double) 20\n"));
  EXPECT_EQ(folded({"--from", second, "--where", "era=new"}).out, folded({"-i", file}).out);
  EXPECT_EQ(folded({"--from", second, "--where", "era=old"}).out, merged.out);
}

TEST_F(Cluster, KeepsNamesAsDataAndNeverAnswersInPart) {
  const std::string odd = "1.5' OR 1) -- \\ \t\n\xff";
  const clickhouse::Server server = must(clickhouse::Server::at(first));
  must(push_profile(server, profile_of({"app;main;it's\\ 3", "app;main 1"}), {{"version", "1.4"}, {"host", "a"}}));
  must(push_profile(server, profile_of({"app;main;it's\\ 9"}), {{"version", "1.5"}, {"host", "b"}, {odd, odd}}));
  EXPECT_EQ(samples_in(must(fetch({.where = {{odd, odd}}}))), 9);
  EXPECT_EQ(samples_in(must(fetch({.where = {{"host", "a"}, {"host", "b"}}}))), 13);
  EXPECT_THAT(error_of(fetch({.where = {{"version", odd}}})), HasSubstr("no recording"));
  EXPECT_EQ(command({"export", "--from", first, "--format", "folded"}).out, "app;main 1\napp;main;it's\\ 12\n");
  EXPECT_THAT(command({"report", "--from", first, "-S", "main, absent"}).out, HasSubstr("the function 'absent'"));
  EXPECT_THAT(command({"report", "--from", first, "--sort", "host,version", "--format", "csv"}).out,
              testing::AllOf(HasSubstr("a,1.4"), HasSubstr("b,1.5")));
  EXPECT_THAT(command({"diff", "--from", first, "version=1.4", "version=1.5", "--format", "json"}).out,
              testing::ContainsRegex("\"before\": ?3000, ?\"after\": ?9000"));

  EXPECT_THAT(must(fetch({.group_by = {"host", "version", "symbl"}})).health.warnings,
              testing::ElementsAre(HasSubstr("label 'symbl'")));
  EXPECT_TRUE(must(fetch({.where = {{"host", "a"}}, .merges_threads_of_hosts = true})).detail.threads);
  EXPECT_FALSE(must(fetch({.merges_threads_of_hosts = true})).detail.threads);

  const Arguments report = {"report", "--from", first};
  EXPECT_EQ(command(report, {"SCORCH_USER=guarded", "SCORCH_PASSWORD_FILE=cluster/password"}).status, 0);
  EXPECT_THAT(command(report, {"SCORCH_USER=guarded", "SCORCH_PASSWORD=secret"}).err,
              testing::AllOf(HasSubstr("refuses the credentials"), Not(HasSubstr("secret"))));

  control({"stop", folder / "cluster", "2"});
  const Finished partial = command(report);
  EXPECT_EQ(partial.status, 1);
  EXPECT_EQ(partial.out, "");
  EXPECT_THAT(partial.err, HasSubstr("shard is down"));
  EXPECT_THAT(command({"report", "--from", second}).err, HasSubstr("cannot reach"));
}

TEST_F(Cluster, KeepsEqualStacksOfOtherThreadsApartOnOneServer) {
  const clickhouse::Server server = must(clickhouse::Server::at(first));
  must(server.execute("DROP DATABASE scorch"));
  EXPECT_THAT(command({"report", "--from", first}).err, HasSubstr(". Run 'scorch fleet init'"));
  EXPECT_THAT(command({"report", "--from", second}).err, HasSubstr(" Run 'scorch fleet init'"));
  output_of(scorch({"fleet", "init", "--to", first}));
  EXPECT_THAT(command({"fleet", "init", "--to", first, "--cluster", "local"}).err, HasSubstr("without --cluster"));

  must(push_profile(server, profile_of({"one;main;work 3", "two;main;work 5", "two;work 2"}), {}));
  EXPECT_EQ(command({"export", "--from", first, "--format", "folded"}).out,
            "one;main;work 3\ntwo;main;work 5\ntwo;work 2\n");
  const profile::Profile flat = must(fetch_profile(server, {}, {}, {.comms = {"two"}}));
  EXPECT_EQ(flat.entries.size(), 1);
  EXPECT_EQ(samples_in(flat), 7);
}

TEST_F(Cluster, ReadsEverySampleThatANewerScorchPushed) {
  const clickhouse::Server server = must(clickhouse::Server::at(first));
  must(push_profile(server, profile_of({"app;main;old 3"}), {}));
  EXPECT_THAT(must(fetch()).health.warnings, testing::IsEmpty());

  profile::Profile newer = profile_of({"app;main;new 5"});
  newer.metadata.architecture = Architecture{200};
  newer.entries.front().level = CpuLevel{200};
  newer.modules[newer.locations[newer.entries.front().leaf].address.module].kind = ModuleKind{200};
  must(push_profile(server, newer, {}));

  EXPECT_EQ(command({"export", "--from", first, "--format", "folded"}).out, "app;main;new 5\napp;main;old 3\n");
  const profile::Profile read = must(fetch());
  EXPECT_EQ(read.metadata.architecture, Architecture::other);
  EXPECT_THAT(read.health.warnings, testing::ElementsAre(testing::ContainsRegex("newer scorch.*privilege levels"),
                                                         testing::ContainsRegex("newer scorch.*kinds of code")));
}

TEST_F(Cluster, TakesARotatedFileByHandOnceItsRecorderHasGone) {
  SKIP_WITHOUT_SAMPLING();
  const std::string url = "http://" + start_proxy();
  folder.write("fault", "failing");
  Running recorder(scorch({"record", "-e", "cpu-clock:u", "--every", "1h", "--to", url, "--label", "run=1", "--label",
                           "zone=a", "--", "sh", "-c", "$0 100; sleep 60", build_workload(folder, "shares.c")}),
                   {folder.path()});
  std::string path;
  eventually([&] {
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
      if (entry.path().extension() == ".labels") path = entry.path().stem();
    }
    return !path.empty() && command({"script", "-i", path, "-F", "tid"}).out.size() > 1;
  });
  const Arguments push = {"push", "-i", path, "--to", first, "--label", "zone=b"};
  EXPECT_THAT(command(push).err, HasSubstr("still being recorded"));
  kill(-recorder.pid(), SIGKILL);
  recorder.wait();
  EXPECT_EQ(command(push).status, 0);
  EXPECT_GT(samples_in(must(fetch({.where = {{"run", "1"}, {"zone", "b"}}}))), 0);
}

TEST_F(Cluster, ChecksCertificates) {
  SKIP_WITHOUT_PROGRAM("openssl");
  output_of({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
             "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key", "-out", folder / "ca"});
  const std::string url = "https://" + start_proxy({folder.write("both", text_of("key") + text_of("ca"))});
  const Arguments init = {"fleet", "init", "--to", url, "--cluster", "local"};
  EXPECT_THAT(command(init).err, HasSubstr("SCORCH_CA_FILE"));
  EXPECT_EQ(command(init, {"SCORCH_CA_FILE=ca"}).status, 0);
}

TEST_F(Cluster, CountsOnceAcrossFaultsAndKill) {
  SKIP_WITHOUT_SAMPLING();
  const std::string url = "http://" + start_proxy();
  const std::string workload = build_workload(folder, "shares.c");
  const auto record = [&](const std::string& label, const std::string& script) {
    return scorch({"record", "-e", "cpu-clock:u", "--every", "1s", "--to", url, "--label", label, "--", "sh", "-c",
                   script, workload});
  };
  folder.write("fault", "failing");
  {
    Running recorder(record("run=1", "for turn in $(seq 200); do $0 100; sleep 1; done"),
                     {folder.path(), {"SCORCH_TIMEOUT=1"}});
    eventually([&] { return text_of("log").find("failing") != std::string::npos; });
    for (const std::string fault : {"half", "silent"}) {
      EXPECT_THAT(error_of(fetch()), HasSubstr("no recording"));
      folder.write("fault", fault);
      eventually([&] { return text_of("log").find(fault) != std::string::npos; });
    }
    kill(recorder.pid(), SIGKILL);
  }
  // The proxy now denies that the server has anything, as when two pushes race.
  folder.write("fault", "blind");
  std::string said;
  eventually([&] {
    const Finished again = run(record("run=2", "$0 100"), {folder.path()});
    EXPECT_EQ(again.status, 0) << again.err;
    said = again.err;
    return said.find("not pushed") == std::string::npos;
  });
  EXPECT_THAT(said, testing::ContainsRegex("report -i [^ ]*\\.sent"));

  uint64_t in_files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    const std::string path = entry.path();
    if (!path.ends_with(".sent")) continue;
    ingest::Recording recording = must(ingest::Recording::open({.path = path}));
    in_files += samples_in(must(ingest::load_profile(recording, {})));
  }
  EXPECT_EQ(samples_in(must(fetch())), in_files);
  const profile::Profile killed = must(fetch({.where = {{"run", "1"}}}));
  EXPECT_EQ(samples_in(killed) + samples_in(must(fetch({.where = {{"run", "2"}}}))), in_files);
  EXPECT_THAT(command({"export", "--from", first, "--format", "folded"}).out, HasSubstr("main;half"));
}

}  // namespace
}  // namespace scorch::test
