#include "views/script/trace_guards.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "base/file.h"

namespace scorch::script {
namespace {

[[noreturn]] void run_attempts(size_t first, size_t count, const std::function<void(size_t)>& attempt, int report) {
  prctl(PR_SET_DUMPABLE, 0);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGPROF, SIGALRM}) {
    std::signal(signal, SIG_DFL);
  }
  // CPU time is the real limit, so that a busy machine changes nothing. The alarm is for a lock held at the fork.
  const itimerval cpu_limit = {.it_interval = {}, .it_value = {.tv_sec = 0, .tv_usec = 300'000}};
  for (size_t index = first; index < count; ++index) {
    setitimer(ITIMER_PROF, &cpu_limit, nullptr);
    alarm(20);
    attempt(index);
    if (write(report, "+", 1) != 1) break;
  }
  _exit(0);
}

/// How many attempts in a row, from `first`, came back.
size_t count_survivors(size_t first, size_t count, const std::function<void(size_t)>& attempt) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return 0;
  const FileDescriptor reading(ends[0]);
  FileDescriptor writing(ends[1]);
  const pid_t child = fork();
  if (child < 0) return 0;
  if (child == 0) run_attempts(first, count, attempt, writing.get());
  writing = FileDescriptor();
  const size_t survivors = read_all(reading.get()).value_or("").size();
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return survivors;
}

std::optional<uint64_t> trace_constant(const tep_print_arg* argument) {
  if (argument == nullptr || argument->type != TEP_PRINT_ATOM || argument->atom.atom == nullptr) return std::nullopt;
  return std::strtoull(argument->atom.atom, nullptr, 0);
}

/// Widths that come from the record or that are huge would make the library allocate without bound.
bool has_modest_widths(std::string_view format) {
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
    const std::string_view rest = format.substr(at + 1);
    const std::string_view modifiers = rest.substr(0, rest.find_first_not_of("0123456789#+-.* hlLzZ"));
    const bool limits_string = rest.starts_with(".*s");
    if (!limits_string && modifiers.find('*') != std::string_view::npos) return false;
    if (std::count_if(modifiers.begin(), modifiers.end(), [](char c) { return c >= '0' && c <= '9'; }) > 4)
      return false;
  }
  return true;
}

class PrintFormatVetter {
 public:
  explicit PrintFormatVetter(const tep_event& event) : event_(event) {}

  bool is_safe(const tep_print_arg* argument) {
    if (argument == nullptr) return false;
    switch (argument->type) {
      case TEP_PRINT_NULL:
      case TEP_PRINT_ATOM:
      case TEP_PRINT_BSTRING:
      case TEP_PRINT_STRING:
      case TEP_PRINT_BITMASK:
      case TEP_PRINT_DYNAMIC_ARRAY:
      case TEP_PRINT_DYNAMIC_ARRAY_LEN:
        return true;
      case TEP_PRINT_FIELD:
        return field_of(*argument) != nullptr;
      case TEP_PRINT_FLAGS:
        return is_safe(argument->flags.field);
      case TEP_PRINT_SYMBOL:
        return is_safe(argument->symbol.field);
      case TEP_PRINT_TYPE:
        return is_safe(argument->typecast.item);
      case TEP_PRINT_HEX:
      case TEP_PRINT_HEX_STR:
        return is_array(argument->hex.field) && is_length(argument->hex.size);
      case TEP_PRINT_INT_ARRAY:
        return is_array(argument->int_array.field) && is_length(argument->int_array.count) &&
               trace_constant(argument->int_array.el_size).value_or(UINT64_MAX) <= 8;
      case TEP_PRINT_OP:
        return is_safe_operation(argument->op);
      default:
        return false;
    }
  }

  std::vector<const tep_format_field*> lengths;

 private:
  const tep_format_field* field_of(const tep_print_arg& argument) const {
    if (argument.type != TEP_PRINT_FIELD || argument.field.name == nullptr) return nullptr;
    return tep_find_any_field(const_cast<tep_event*>(&event_), argument.field.name);
  }

  bool is_array(const tep_print_arg* argument) const {
    return argument != nullptr && (argument->type == TEP_PRINT_DYNAMIC_ARRAY || field_of(*argument) != nullptr);
  }

  bool is_length(const tep_print_arg* argument) {
    if (argument == nullptr) return false;
    if (const tep_format_field* field = field_of(*argument)) {
      lengths.push_back(field);
      return true;
    }
    // The count of a dynamic array is often its length divided by the size of an item.
    if (argument->type == TEP_PRINT_OP && argument->op.op != nullptr && std::string_view(argument->op.op) == "/") {
      return is_safe_operation(argument->op) && is_length(argument->op.left);
    }
    return argument->type == TEP_PRINT_DYNAMIC_ARRAY_LEN || trace_constant(argument).value_or(UINT64_MAX) <= 4096;
  }

  bool is_safe_operation(const tep_print_arg_op& operation) {
    if (operation.op == nullptr || !is_safe(operation.left) || !is_safe(operation.right)) return false;
    const std::string_view symbol = operation.op;
    if (symbol.starts_with('/') || symbol.starts_with('%')) return trace_constant(operation.right).value_or(0) != 0;
    if (symbol == "[") return trace_constant(operation.right).value_or(UINT64_MAX) <= 4096;
    if (symbol == "?") return operation.right->type == TEP_PRINT_OP;
    return true;
  }

  const tep_event& event_;
};

}  // namespace

std::vector<bool> survivors_of(size_t count, const std::function<void(size_t)>& attempt) {
  constexpr int most_failures = 3;
  std::vector<bool> survived;
  for (int failures = 0; survived.size() < count && failures < most_failures; ++failures) {
    survived.insert(survived.end(), count_survivors(survived.size(), count, attempt), true);
    survived.push_back(false);
  }
  survived.resize(count, false);
  return survived;
}

std::optional<std::vector<const tep_format_field*>> vet_print_format(const tep_event& event) {
  // The arguments of a binary printk are laid out by a format that each record names.
  constexpr auto unusable = static_cast<unsigned>(TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISBPRINT);
  if ((static_cast<unsigned>(event.flags) & unusable) != 0 || event.print_fmt.format == nullptr) return std::nullopt;
  if (!has_modest_widths(event.print_fmt.format)) return std::nullopt;
  PrintFormatVetter vetter(event);
  for (const tep_print_arg* argument = event.print_fmt.args; argument != nullptr; argument = argument->next) {
    if (!vetter.is_safe(argument)) return std::nullopt;
  }
  return std::move(vetter.lengths);
}

}  // namespace scorch::script
