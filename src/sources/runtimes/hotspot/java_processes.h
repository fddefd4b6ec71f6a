// The way into this folder. See docs/internals/hotspot.md.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "code/store/binary_store.h"
#include "code/unwind/generated_code.h"
#include "perf/records/sideband.h"
#include "sources/runtimes/code_table.h"

namespace scorch::runtimes::hotspot {

/// The processes that run HotSpot, as of the latest record. Used by one thread.
class JavaProcesses {
 public:
  /// `codes` must outlive this.
  explicit JavaProcesses(CodeTable& codes);
  ~JavaProcesses();

  static bool is_vm_library(std::string_view path);
  /// `mmap` maps the code of such a library, whose file `binaries` holds as `module`.
  void add(const Module& module, const records::Mmap& mmap, store::BinaryStore& binaries);
  /// Takes in a fork, an exec or an exit, and ignores any other record.
  void follow(records::RecordView record);

  /// For unwinding one sample, and valid until the next call. Null for a process without a VM.
  unwind::GeneratedCode* code_of(Pid pid, Timestamp time);

  /// Any thread may read it. Until then samples should arrive without delay, since a VM can be read only while it runs.
  const std::atomic<Timestamp>& prompt_until() const { return prompt_until_; }
  /// One sentence for each VM that could not be read.
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  class Process;

  void stay_prompt();

  CodeTable& codes_;
  std::map<Pid, std::unique_ptr<Process>> processes_;
  std::atomic<Timestamp> prompt_until_ = 0;
  std::set<std::string> warnings_;
};

}  // namespace scorch::runtimes::hotspot
