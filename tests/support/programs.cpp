#include "support/programs.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>

namespace scorch::test {
namespace {

[[noreturn]] void become(const Arguments& command, const RunOptions& options) {
  Arguments words = {"env", "DEBUGINFOD_URLS=", "PAGER=cat", "LC_ALL=C.UTF-8"};
  if (!options.folder.empty()) {
    words.insert(words.begin() + 1, "--chdir=" + options.folder);
    words.push_back("HOME=" + options.folder);
  }
  words.insert(words.end(), options.environment.begin(), options.environment.end());
  words.insert(words.end(), command.begin(), command.end());

  std::vector<char*> pointers(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index) {
    pointers[index] = words[index].data();
  }
  execvp(pointers[0], pointers.data());
  _exit(127);
}

std::string captured_text(const FileDescriptor& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_all(file.get()).value();
}

}  // namespace

Running::Running(const Arguments& command, const RunOptions& options)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)), pid_(fork()) {
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  setpgid(pid_, 0);
  if (pid_ > 0) return;
  if (freopen("/dev/null", "r", stdin) == nullptr) _exit(127);
  dup2(out_.get(), STDOUT_FILENO);
  dup2(err_.get(), STDERR_FILENO);
  become(command, options);
}

Running::~Running() {
  if (pid_ == 0) return;
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

Finished Running::wait() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = captured_text(out_),
          .err = captured_text(err_)};
}

Finished run(const Arguments& command, const RunOptions& options) {
  return Running(command, options).wait();
}

std::string output_of(const Arguments& command, const RunOptions& options) {
  Finished finished = run(command, options);
  if (finished.status != 0) {
    throw std::runtime_error(
        fmt::format("status {} from {}: {}", finished.status, fmt::join(command, " "), finished.err));
  }
  return std::move(finished.out);
}

Arguments scorch(Arguments arguments) {
  arguments.insert(arguments.begin(), build_path("scorch"));
  return arguments;
}

Arguments with_tracefs(Arguments command) {
  const char* script = R"(test -d "$0/events" || mount -t tracefs none "$0"; exec "$@")";
  command.insert(command.begin(), {"unshare", "--mount", "sh", "-c", script, "/sys/kernel/tracing"});
  return command;
}

std::string build_workload(const ScratchFolder& folder, std::string_view source, const Arguments& flags) {
  std::string program = folder / source.substr(0, source.rfind('.'));
  Arguments command = {source.ends_with(".c") ? "gcc" : "g++", "-O2", "-g", "-fomit-frame-pointer", "-pthread"};
  command.insert(command.end(), {source_path("tests/workloads/" + std::string(source)), "-o", program});
  command.insert(command.end(), flags.begin(), flags.end());
  output_of(command);
  return program;
}

}  // namespace scorch::test
