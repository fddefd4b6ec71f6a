// Each flag of `scorch pmcstat`, on programs whose counts are known and on FreeBSD logs built here.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <tuple>

#include "apps/pmcstat/top_view.h"
#include "base/text.h"
#include "sources/ingest/load_profile.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Pmcstat : public testing::Test {
 protected:
  /// Through the link, and by a shell.
  Finished shell(const std::string& line) const {
    return run({"sh", "-c", line}, {folder_.path(), {"PATH=" + build_path("") + ":/usr/bin:/bin"}});
  }
  std::string text(const std::string& line) const {
    const Finished finished = shell(line);
    EXPECT_EQ(finished.status, 0) << line << "\n" << finished.err;
    return finished.out + finished.err;
  }
  void expect_all(const std::vector<std::pair<std::string, std::string>>& cases) const {
    for (const auto& [line, pattern] : cases) {
      EXPECT_THAT(text(line), ContainsRegex(pattern)) << line;
    }
  }
  /// Builds ./writer, and returns the event that counts its writes.
  std::string build_writer() const {
    const std::string program = build_workload(folder_, "watched_writes.c", {"-no-pie", "-pthread"});
    output_of({"cp", program, folder_ / "writer"});
    return "mem:" + output_of({program}) + ":w,usr";
  }

  ScratchFolder folder_;
};

TEST_F(Pmcstat, NamesTheFirstMistakeWithItsExitCode) {
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"-x", 64, "unknown flag"},
      {"-c 0-1", 64, "-c takes"},
      {"-n 0", 64, "-n takes"},
      {"-w x", 64, "-w takes"},
      {"-z 0", 64, "-z takes"},
      {"-O a -O b", 64, "only once"},
      {"-f threshold=1 -T", 64, "must come after"},
      {"-D /dev/null", 64, "directory"},
      {"-O a -R b -p cs", 64, "exclude each other"},
      {"-m a", 64, "-m needs -R"},
      {"-R a -m b -g", 64, "-m excludes"},
      {"-R a true", 64, "-R takes no"},
      {"true", 64, "name an event"},
      {"-d -s cs", 64, "need a command"},
      {"-d -s cs true", 64, "need -p or -P"},
      {"-c 0 -p cs true", 64, "-c needs"},
      {"-C -P cs true", 64, "need -p or -s"},
      {"-N -p cs true", 64, "need -P or -S"},
      {"-g -p cs true", 64, "need -P, -S or -R"},
      {"-O a -p cs true", 64, "-O needs"},
      {"-k a -P cs true", 64, "-k needs"},
      {"-D . -R a", 64, "-D needs"},
      {"-M a -P cs true", 64, "-M needs"},
      {"-p cs -P cs true", 64, "together need -O"},
      {"-p cs -t '('", 65, "regular expression"},
      {"-p cs -t 1no-such-name", 65, "no process"},
      {"-R /bin/sh", 65, "not a perf.data"},
      {"-R absent", 71, "cannot read"},
      {"-R a -g -D absent", 71, "-D"},
      {"-R a -k absent", 71, "no kernel"},
      {"-p nonsense true", 71, "nonsense"},
      {"-p cs,edge true", 71, "only usr and os"},
      {"-P cycles true", 71, "unhalted-cycles"},
  };
  for (const auto& [flags, status, message] : cases) {
    const Finished finished = shell("pmcstat " + flags);
    EXPECT_EQ(finished.status, status) << flags;
    EXPECT_THAT(finished.err, HasSubstr(message)) << flags;
  }
}

TEST_F(Pmcstat, CountsAndSamplesProcesses) {
  SKIP_WITHOUT_SAMPLING();
  const std::string event = build_writer();
  EXPECT_EQ(text("pmcstat -o out -p " + event + " -d -p " + event + " ./writer family; tail -n 1 out"),
            fmt::format("  {0:{2}} {1:{2}} ", 1200, 6834, std::max<size_t>(15, event.find(',') + 2)));
  expect_all({
      {"pmcstat -p Page-Faults,usr false", "^#   p/Page-Faults \n +[0-9]+ \n$"},
      {"pmcstat -v -p faults true", "counting faults"},
      {"pmcstat -w 0.05 -p faults -C -p faults sleep 1", "\n +0 +[1-9][0-9]+ \n"},
      {"pmcstat -E -p " + event + " ./writer family", "exitval   0x1 [0-9]+ 1200\n"},
      {"pmcstat -n 100 -P " + event + " -G - ./writer bursts", "^CONVERSION"},
      {"pmcstat -n 1 -P " + event + " -G - ./writer bursts", "\\[10 samples\\]\n\n100.0%  \\[10\\] "},
      {"pmcstat -d -n 1 -P " + event + " -O - ./writer bursts | pmcstat -R - -T", "Samples: 70 "},
      {"pmcstat -n 1 -P " + event + " -T ./writer bursts", "Samples: 10 "},
      {"pmcstat -n 1 -P " + event + " ./writer bursts", "callchain [0-9]+ 0x0 [0-9]+ [2-9] u"},
      {"pmcstat -N -n 1 -P " + event + " ./writer bursts", "callchain [0-9]+ 0x0 [0-9]+ 1 u"},
      {"pmcstat -n 1 -P " + event + " -p " + event + " -O log ./writer bursts && pmcstat -R log",
       "exitval   0x2 -1 10\n"},
  });
  EXPECT_THAT(shell("pmcstat -P cpu-clock -O absent/log true").err, HasSubstr("another place with -O"));
}

TEST_F(Pmcstat, CountsRunningProcessesByPidAndByPattern) {
  SKIP_WITHOUT_SAMPLING();
  const std::string event = build_writer();
  // Two processes, which write 333 times each once the command lets them.
  const auto attached = [](const std::string& flags) {
    return "rm -f a b; mkfifo a b; cp writer a$$; cp writer b$$; ./a$$ threads a & ./b$$ threads b & exec 3>a 4>b; "
           "pmcstat -w 60 " +
           flags + " sh -c 'echo >a; echo >b; exec sleep 60'";
  };
  expect_all({
      {attached("-p " + event + " -t $!"), "\n +333 \n$"},
      {attached("-p " + event + " -t ^absent$ -t ^a$$\\$ -t ^b$$\\$"), "\n +666 \n$"},
      {attached("-n 1 -P " + event + " -T -t ^[ab]$$\\$"), "Samples: 666 "},
  });
}

TEST_F(Pmcstat, AccountsForEveryDroppedSample) {
  SKIP_WITHOUT_SAMPLING();
  // Earlier kernels do not total their losses.
  SKIP_WITHOUT(kernel_since(6, 0));
  const std::string event = build_writer();
  const auto unread = [](const std::string& scene) {
    return " sh -c 'kill -STOP $PPID; ./writer " + scene + "; kill -CONT $PPID'";
  };
  const std::string live = text("pmcstat -d -n 1 -P " + event + " -O log" + unread("family"));
  const int kept = std::stoi(text("pmcstat -q -R log | grep -c ^callchain"));
  const std::string warning = fmt::format(" {} samples were dropped. Sample with a larger -n.", 6834 - kept);
  EXPECT_THAT(live, HasSubstr(warning));
  expect_all({
      {"pmcstat -R log -o out", warning},
      {"pmcstat -R log -T", warning},
      {"pmcstat -R log -m out", warning},
      {"pmcstat -R log -G out", fmt::format("#samples/dropped +{}\n.*{}", 6834 - kept, warning)},
  });
}

TEST_F(Pmcstat, LogsEachDescendantsExit) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT(kernel_since(6, 19));  // Counts at exits were missing before.
  const std::string event = build_writer();
  expect_all({
      {"pmcstat -d -E -p " + event +
           " -O log ./writer family && pmcstat -R log | grep ^exitval | cut -d' ' -f6 | sort -n",
       "^34\n600\n1200\n5000\n$"},
      {"pmcstat -d -E -p " + event + " -o out sh -c 'kill -STOP $PPID; ./writer crowd; kill -CONT $PPID'",
       "-E or -W were dropped"},
  });
}

TEST_F(Pmcstat, CountsALossThatPerfStatesTwiceOnce) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("perf");
  const std::string event = build_writer();
  text("perf record -q -m 1 -c 1 -e " + event.substr(0, event.find(',')) +
       ":u -o log sh -c 'kill -STOP $PPID; ./writer family; kill -CONT $PPID; sleep 0.1; ./writer bursts'");
  const auto dropped = [&](const std::string& flags) {
    return text("pmcstat -R log " + flags + " 2>&1 | grep 'samples were dropped'");
  };
  EXPECT_EQ(dropped("-o out"), dropped("-G out"));
}

TEST_F(Pmcstat, CountsTheSystemAndEachSwitch) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  const std::string event = build_writer();
  expect_all({
      {"pmcstat -c 0 -s cpu-clock -c '*' -s cs true", "^#  s/00/cpu-clock +s/00/cs "},
      {"pmcstat -N -n 1 -S " + event + " -T ./writer bursts", "PMC: .mem.* Samples: [1-9]"},
      {"pmcstat -W -p " + event +
           " -O log ./writer bursts && pmcstat -R log | awk '/^cswval/ { n += $4 } END { print n }'",
       "^10\n$"},
  });
}

TEST_F(Pmcstat, LogsOverTcp) {
  SKIP_WITHOUT_SAMPLING();
  const std::string event = build_writer();
  const FileDescriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
  const Arguments command =
      scorch({"pmcstat", "-n", "1", "-P", event, "-O", fmt::format("127.0.0.1:{}", ntohs(address.sin_port)),
              folder_ / "writer", "bursts"});

  const Finished absent = run(command);
  EXPECT_EQ(absent.status, 71);
  EXPECT_THAT(absent.err, HasSubstr("cannot connect"));

  listen(listener.get(), 1);
  Running whole(command);
  const std::string received = must(read_all(FileDescriptor(accept(listener.get(), nullptr, nullptr)).get()));
  EXPECT_EQ(whole.wait().status, 0);
  folder_.write("whole", received);
  folder_.write("cut", received.substr(0, received.size() - 4));
  expect_all({{"pmcstat -R whole -T", "Samples: 10 "}, {"pmcstat -R cut", "callchain"}});

  const std::string& peer = command[command.size() - 3];
  Running replay(scorch({"pmcstat", "-R", peer, "-T"}));
  must(write_all(FileDescriptor(accept(listener.get(), nullptr, nullptr)).get(), as_bytes(received)));
  EXPECT_THAT(replay.wait().out, HasSubstr("Samples: 10 "));

  Running left(
      scorch({"pmcstat", "-d", "-n", "1", "-P", event, "-O", peer, "sh", "-c", "while ./writer bursts; do :; done"}),
      {.folder = folder_.path()});
  static_cast<void>(FileDescriptor(accept(listener.get(), nullptr, nullptr)));
  const Finished finished = left.wait();
  EXPECT_EQ(finished.status, 71);
  EXPECT_THAT(finished.err, HasSubstr("127.0.0.1"));
}

/// Ten samples on two CPUs: main calls half (6), which calls fifth (3); and one in a kernel with the same code.
class FreeBsdLog : public Pmcstat, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    const std::string program = build_workload(folder_, "shares.c", {"-no-pie"});
    text("mkdir -p root/bin root/k && cp " + program + " root/bin/app && cp root/bin/app root/k/kernel");
    const auto inside = [&](const std::string& name) {
      return std::stoull(text("nm root/bin/app | grep ' " + name + "$'"), nullptr, 16) + 4;
    };
    const bool modern = GetParam();
    add(modern ? 3 : 2, modern ? u32(9 << 24) + u32(1) + u64(1000) + u64(0) + u64(0) + "Zen" : u32(3 << 24) + u32(1));
    const std::string pad = modern ? u32(0) : "";
    add(17, u32(5) + u32(0) + u32(0x80) + pad + "instr");
    add(14, u32(~0U) + pad + u64(0x400000) + "kernel");
    add(9, u32(7) + (modern ? u32(5) + u64(0x1000) : u64(0x1000) + u32(5)) + "/bin/app");
    const auto chain = [&](int count, uint32_t cpu_flags, const std::string& addresses) {
      for (; count > 0; --count) {
        add(16, u32(7) + (modern ? u32(70) : "") + u32(5) + u32(cpu_flags) + addresses);
      }
    };
    chain(6, 1, u64(inside("half")) + u64(inside("main")));
    chain(3, 1 << 16 | 1, u64(inside("fifth")) + u64(inside("half")) + u64(inside("main")));
    chain(1, 0, u64(inside("three_tenths")));
    add(8, modern ? u64(11) + u32(5) + u32(7) + u64(70) : u32(5) + u64(11) + u32(7));
    add(10, u32(5) + (modern ? u32(7) + u64(22) : u64(22) + u32(7)));
    add(modern ? 2 : 1, "");
    add(modern ? 1 : 0, "");
    folder_.write("log", log_);
  }

  static std::string u32(uint32_t value) { return {reinterpret_cast<const char*>(&value), 4}; }
  static std::string u64(uint64_t value) { return {reinterpret_cast<const char*>(&value), 8}; }

  void add(uint32_t type, std::string body) {
    body.resize((body.size() + 3) / 4 * 4);
    body.insert(0, GetParam() ? u32(0) + u64(log_.size()) : u32(1) + u32(static_cast<uint32_t>(log_.size())));
    log_ += u32(0xEE000000 | type << 16 | static_cast<uint32_t>(body.size() + 4)) + body;
  }

  std::string log_;
};

INSTANTIATE_TEST_SUITE_P(Layouts, FreeBsdLog, testing::Bool());

TEST_P(FreeBsdLog, ReplaysIntoEveryAnalysis) {
  const std::string replay = "pmcstat -R log -r root ";
  expect_all({
      {"cat log | pmcstat -R -",
       "allocate  0x5 \"instr\" 0x80\n.*exec      0x5 7 0x1000 \"/bin/app\"\ncallchain 7 0x5 0 2 u\n"},
      {replay, "cswval    0x5 7 11\nexitval   0x5 7 22\ndrop +\ncloselog"},
      {replay + "-G -", "^@ instr .10 samples.\n\n60.00%  .6.        half @ /bin/app\n 100.0%  .6.         main\n\n"},
      {replay + "-G out", "^CONVERSION STATISTICS:\n #samples/total +10\n.*dropped records 1 times"},
      {replay + "-q -G out", "^$"},
      {replay + "-z 2 -G -", "fifth @ /bin/app\n[^\n]*half\n\n"},
      {replay + "-c 1 -G -", "@ instr .3 samples"},
      {replay + "-k /k -G -", "10.00% +.1. +three_tenths"},
      {"pmcstat -R log -G -", "#samples/unclaimed +9\n"},
      {replay + "-F -", "creator: pmcstat.*events: instr_0.*summary: 10.*fn=ROOT"},
      {replay + "-m -", "^0x[0-9a-f]+ half 0x[0-9a-f]+ 0x[0-9a-f]+\n"},
      {replay + "-g -D root -M -", "MAP:.* \"/bin/app\" => \"app.gmon\" instr/9\n"},
      {"gprof -b -p root/bin/app root/instr/app.gmon", "66.67 [^\n]*half"},
      {replay + "-q -T -f threshold=40", "CALLERS\n 60.0 app        half                 main\n\n$"},
      {"scorch report -i log --symfs root", "60.0[^\n]*half"},
      {"head -c -2 log | pmcstat -R -", "cut short"},
  });
  EXPECT_EQ(shell("cat log /bin/sh | pmcstat -R - -T").status, 65);
}

TEST_P(FreeBsdLog, TopFollowsItsKeys) {
  auto recording = must(ingest::Recording::open({.path = folder_ / "log", .symfs = folder_ / "root"}));
  const profile::Profile profile = must(ingest::load_profile(recording, pmcstat::top_detail));
  pmcstat::TopView view({.threshold_percent = 40});
  const auto after = [&](std::u32string_view keys) {
    for (const char32_t letter : keys) {
      view.press(tui::key(letter));
    }
    view.draw({});
    view.add(profile);
    std::string screen;
    for (const tui::Line& line : view.draw({})) {
      screen += line.text() + "\n";
    }
    return screen;
  };
  EXPECT_THAT(after(U""), HasSubstr("PMC: [instr] Samples: 10 (100.0%) , 1 unresolved"));
  EXPECT_THAT(after(U"ca"), HasSubstr("Samples: 20 "));
  EXPECT_THAT(after(U" "), HasSubstr("Samples: 20 "));
  EXPECT_THAT(after(U" cd"), HasSubstr("Samples: 10 "));
  EXPECT_THAT(after(U"m"), HasSubstr("[instr/00] Samples: 7 (70.0%)"));
  EXPECT_THAT(after(U"p"), HasSubstr("[instr/01] Samples: 3 "));
  EXPECT_THAT(after(U"mn"),
              AllOf(HasSubstr(" 90.0 app        main\n 90.0 app         half\n"), Not(HasSubstr(" .\n"))));
  EXPECT_THAT(after(U"f"), ContainsRegex(" 30.0 +\\.\n"));
  EXPECT_EQ(view.press(tui::key('q')), tui::Reaction::quit);
}

}  // namespace
}  // namespace scorch::test
