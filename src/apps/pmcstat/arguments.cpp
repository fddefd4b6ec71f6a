#include "apps/pmcstat/arguments.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.h"

namespace scorch::pmcstat {
namespace {

constexpr auto flags = std::to_array<Flag>({
    {'p', "EVENT", "count an event in the target processes"},
    {'s', "EVENT", "count an event in the whole system, for each CPU"},
    {'P', "EVENT", "sample an event in the target processes"},
    {'S', "EVENT", "sample an event in the whole system"},
    {'c', "CPUS", "CPUs for later system events, such as 0,2 or * (default); with -R, the CPUs to read"},
    {'n', "COUNT", "events between samples, for later events (default: 65536)"},
    {'C', "", "toggle totals in place of deltas, for later events"},
    {'d', "", "toggle following descendants, for later events"},
    {'N', "", "toggle call chains, for later events (at first on)"},
    {'E', "", "toggle logging each process's count at its exit, for later events"},
    {'W', "", "toggle logging the count at each context switch, for later events"},
    {'t', "PROCESS", "measure a pid, or the processes whose names match an extended regular expression"},
    {'w', "SECONDS", "time between rows, or between refreshes of -T (default: 5)"},
    {'o', "FILE", "where text goes (default: standard error; with -R or -T, standard output)"},
    {'O', "FILE", "log as perf.data to a file, to - or to HOST:PORT"},
    {'R', "FILE", "replay a perf.data or FreeBSD log from a file, from - or from HOST:PORT"},
    {'T', "", "show the hottest functions, as top does"},
    {'G', "FILE", "write a graph of callers; - is where text goes"},
    {'F', "FILE", "write a callgrind file"},
    {'g', "", "write gprof files, as EVENT/BINARY.gmon"},
    {'m', "FILE", "write each sample's address and function"},
    {'f', "OPTION", "after an analysis flag: threshold=PERCENT (default: 0.5) or skiplink=0|1"},
    {'z', "DEPTH", "levels of -G, with the sampled function (default: 4)"},
    {'D', "DIR", "the folder for -g (default: .)"},
    {'M', "FILE", "write which binary each gprof file belongs to"},
    {'k', "DIR", "the folder that holds the kernel, as vmlinux or kernel"},
    {'r', "DIR", "look for binaries below this root"},
    {'q', "", "print no statistics and no warnings"},
    {'v', "", "also say what is measured"},
});

Result<std::vector<int>> parse_cpus(const std::string& text) {
  std::vector<int> cpus;
  if (text == "*") return cpus;
  std::string list = text;
  std::ranges::replace(list, ' ', ',');
  for (const std::string_view word : split(list, ',')) {
    if (word.empty()) continue;
    const auto cpu = parse_integer<uint16_t>(word, 0);
    if (!cpu) return fail_usage("-c takes CPU numbers, as in 0,2, or *, and not '{}'", text);
    cpus.push_back(*cpu);
  }
  if (cpus.empty()) return fail_usage("-c names no CPU");
  std::ranges::sort(cpus);
  cpus.erase(std::unique(cpus.begin(), cpus.end()), cpus.end());
  return cpus;
}

class FlagParser {
 public:
  Result<Arguments> parse(std::span<const std::string> words) {
    while (!words.empty() && words[0].size() > 1 && words[0].starts_with('-')) {
      const std::string& word = words[0];
      words = words.subspan(1);
      if (word == "--") break;
      SCORCH_TRY(take_word(word, words));
    }
    result_.command.assign(words.begin(), words.end());
    SCORCH_TRY(check_combinations());
    return std::move(result_);
  }

 private:
  Result<> take_word(const std::string& word, std::span<const std::string>& rest) {
    for (size_t at = 1; at < word.size(); ++at) {
      const auto* flag = std::ranges::find(flags, word[at], &Flag::letter);
      if (flag == flags.end()) return fail_usage("unknown flag in '{}'", word);
      if (flag->value_name.empty()) {
        take_switch(flag->letter);
        seen_ += flag->letter;
        continue;
      }
      std::string value = word.substr(at + 1);
      if (value.empty()) {
        if (rest.empty()) return fail_usage("-{} needs a value: {}", flag->letter, flag->value_name);
        value = rest.front();
        rest = rest.subspan(1);
      }
      SCORCH_TRY(take_value(flag->letter, value));
      seen_ += flag->letter;
      break;
    }
    return {};
  }

  void take_switch(char letter) {
    if (letter == 'C') next_.cumulative = !next_.cumulative;
    if (letter == 'd') next_.descendants = !next_.descendants;
    if (letter == 'N') next_.call_chains = !next_.call_chains;
    if (letter == 'E') next_.at_exit = !next_.at_exit;
    if (letter == 'W') next_.at_switch = !next_.at_switch;
    if (letter == 'T') choose(Analysis::top, "-");
    if (letter == 'g') choose(Analysis::gmon, "-");
    if (letter == 'q') result_.verbosity = 0;
    if (letter == 'v') ++result_.verbosity;
  }

  Result<> take_value(char letter, const std::string& value) {
    if (std::string_view("psPS").find(letter) != std::string_view::npos) {
      next_.spec = value;
      next_.samples = letter == 'P' || letter == 'S';
      next_.system_wide = letter == 's' || letter == 'S';
      result_.counters.push_back(next_);
    }
    if (letter == 'c') {
      SCORCH_ASSIGN(next_.cpus, parse_cpus(value));
      result_.cpus = next_.cpus;
    }
    if ((letter == 'O' || letter == 'R') && saw({&letter, 1})) return fail_usage("-{} may be given only once", letter);
    if (letter == 'O') result_.log_path = value;
    if (letter == 'R') result_.replay_path = value;
    if (letter == 'o') result_.text_path = value;
    if (letter == 'M') result_.map_path = value;
    if (letter == 'k') result_.kernel_path = value;
    if (letter == 'r') result_.root = value;
    if (letter == 't') result_.targets.push_back(value);
    if (letter == 'G') choose(Analysis::call_graph, value);
    if (letter == 'F') choose(Analysis::callgrind, value);
    if (letter == 'm') choose(Analysis::addresses, value);
    if (letter == 'D') return take_folder(value);
    return letter == 'f' ? take_option(value) : take_number(letter, value);
  }

  Result<> take_number(char letter, const std::string& value) {
    constexpr double longest_interval = 1e8;
    if (letter == 'n') {
      const int64_t period = parse_integer<int64_t>(value, 0).value_or(0);
      if (period <= 0) return fail_usage("-n takes a whole number above 0, and not '{}'", value);
      next_.period = static_cast<uint64_t>(period);
    } else if (letter == 'z') {
      result_.graph_depth = parse_integer<uint16_t>(value).value_or(0);
      if (result_.graph_depth == 0) return fail_usage("-z takes a depth from 1 to 65535, and not '{}'", value);
    } else if (letter == 'w') {
      result_.interval_seconds = std::min(parse_decimal(value).value_or(0), longest_interval);
      if (result_.interval_seconds <= 0) return fail_usage("-w takes seconds above 0, and not '{}'", value);
    }
    return {};
  }

  Result<> take_folder(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return fail_system(errno, "cannot use {} for -D", path);
    if (!S_ISDIR(status.st_mode)) return fail_usage("-D takes a directory, which {} is not", path);
    result_.gmon_folder = path;
    return {};
  }

  Result<> take_option(const std::string& option) {
    if (result_.analysis == Analysis::none) return fail_usage("-f must come after -T, -G, -F, -g or -m");
    const size_t equals = option.find('=');
    const std::string name = option.substr(0, equals);
    const double value = parse_decimal(option.substr(equals + 1)).value_or(-1);
    if (value < 0 || (name != "threshold" && name != "skiplink")) {
      return fail_usage("-f takes threshold=PERCENT or skiplink=0|1, and not '{}'", option);
    }
    if (name == "threshold") result_.top.threshold_percent = value;
    if (name == "skiplink") result_.top.skip_link = value != 0;
    return {};
  }

  void choose(Analysis analysis, const std::string& path) {
    result_.analysis = analysis;
    result_.analysis_path = path;
  }

  bool saw(std::string_view letters) const { return seen_.find_first_of(letters) != std::string::npos; }

  /// In pmcstat's order, so that the same mistake is named first.
  Result<> check_combinations() const {
    const bool has_target = !result_.command.empty() || saw("t");
    const auto mistakes = std::to_array<std::pair<bool, std::string_view>>({
        {saw("O") && saw("R"), "-O and -R exclude each other"},
        {saw("m") && !saw("R"), "-m needs -R"},
        {saw("m") && saw("gGF"), "-m excludes -g, -G and -F"},
        {saw("R") && (has_target || saw("psPS")), "-R takes no command, no -t and no events"},
        {!saw("RpsPS"), "name an event with -p, -s, -P or -S, or a log with -R"},
        {saw("dEWpP") && !has_target, "-d, -E, -W, -p and -P need a command or -t"},
        {saw("dEWt") && !saw("pP"), "-d, -E, -W and -t need -p or -P"},
        {saw("c") && !saw("sSR"), "-c needs -s, -S or -R"},
        {saw("CEW") && !saw("ps"), "-C, -E and -W need -p or -s"},
        {saw("Nn") && !saw("PS"), "-N and -n need -P or -S"},
        {saw("TGFg") && !saw("PSR"), "-T, -G, -F and -g need -P, -S or -R"},
        {saw("O") && !saw("EWPS"), "-O needs -E, -W, -P or -S"},
        {saw("k") && !saw("TGFgR"), "-k needs -T, -G, -F, -g or -R"},
        {saw("D") && !saw("g"), "-D needs -g"},
        {saw("M") && !saw("gR"), "-M needs -g or -R"},
        {saw("ps") && saw("PS") && !saw("O"), "counting and sampling together need -O"},
    });
    for (const auto& [is_made, message] : mistakes) {
      if (is_made) return fail_usage("{}", message);
    }
    return {};
  }

  Arguments result_;
  Counter next_;
  std::string seen_;
};

}  // namespace

std::span<const Flag> all_flags() {
  return flags;
}

Result<Arguments> parse_arguments(std::span<const std::string> words) {
  return FlagParser().parse(words);
}

}  // namespace scorch::pmcstat
