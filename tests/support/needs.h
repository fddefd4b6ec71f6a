// What a test needs of the machine, and the only way for a test to skip.
//
// Every need is decided by asking the machine, with none of scorch's code. If scorch's own answer decided, a bug that
// made it refuse would turn a failing test into a skipped one.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

namespace scorch::test {

struct Need {
  /// Completes the sentence "This test needs ...".
  std::string name;
  bool is_met = false;
};

namespace needs {

/// Perf events on this user's own programs, at user level.
Need sampling();
/// Perf events in the kernel, and on whole CPUs.
Need kernel_sampling();
Need hardware_counters();
/// AMD's instruction-based sampling, of a single process.
Need ibs();
Need breakpoints();
Need cgroup_events();
/// The right to load and list BPF programs, and a kernel that compiles them and lists them in kallsyms.
Need compiled_bpf();
/// The right to load BPF programs, on Linux 6.4 or later with its types built in.
Need bpf_sampling();
/// Enough locked memory for a ring buffer of 4 MiB on every CPU.
Need large_rings();
Need perf_event_paranoid(int level);

Need kernel_since(int major, int minor);
Need kernel_build_id();
Need x86_64();
Need x86_64_or_aarch64();
Need pages_of_4_kib();
/// This process may run on two or more.
Need two_cpus();

Need root();
/// `unshare --map-root-user`, with mounts and a network of its own.
Need user_namespaces();
/// `unshare --pid --mount`, without a user namespace.
Need pid_namespaces();
/// `unshare --time`.
Need time_namespaces();
/// Mounting overlayfs in a user namespace.
Need overlayfs();
/// Tracepoints, for commands that run through `with_tracefs`.
Need tracefs();

/// A program on PATH.
Need program(std::string_view name);
/// A Python on PATH besides the system's own, such as "python3.13t".
Need other_python(std::string_view name);
/// A JDK besides the one on PATH, in the folder $SCORCH_JDK_21.
Need jdk_21();
/// A shared library, by its soname.
Need library(const std::string& name);
Need clickhouse_server();
/// The version whose layouts scorch prints. Later ones pad their columns and give addresses differently.
Need perf_6_1();
/// A linker, such as "mold", that leaves the names of all the identical functions that it folds into one.
Need folded_symbols(std::string_view linker);
/// The public recordings in `corpus_folder`.
Need corpus();
Need no_sanitizer();

}  // namespace needs

/// Whether the need is met, for a part of a test that can be left out. In CI (CI=true), an unmet need also fails the
/// test, unless needs.cpp lists it as one that CI may lack.
bool is_available(const Need& need);

}  // namespace scorch::test

/// Ends the test unless one of `needs` is met, as in `SKIP_WITHOUT(corpus())`.
#define SKIP_WITHOUT(need)                                                                    \
  if (const auto needed = ::scorch::test::needs::need; !::scorch::test::is_available(needed)) \
  GTEST_SKIP() << "This test needs " << needed.name << "."

// Short forms of the three most common needs.
#define SKIP_WITHOUT_SAMPLING() SKIP_WITHOUT(sampling())
#define SKIP_WITHOUT_KERNEL_SAMPLING() SKIP_WITHOUT(kernel_sampling())
#define SKIP_WITHOUT_PROGRAM(name) SKIP_WITHOUT(program(name))
