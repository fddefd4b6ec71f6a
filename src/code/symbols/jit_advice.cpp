#include "code/symbols/jit_advice.h"

#include <array>

namespace scorch::symbols {
namespace {

struct RuntimeAdvice {
  std::string_view program;
  std::string_view advice;
};

constexpr std::string_view node_advice = "Run node with --perf-basic-prof, or with --perf-prof for source lines too";
constexpr std::string_view chrome_advice = "Run it with --no-sandbox --js-flags=--perf-basic-prof";

constexpr auto runtime_advice = std::to_array<RuntimeAdvice>({
    {"node", node_advice},
    {"nodejs", node_advice},
    {"deno", "Run deno with --v8-flags=--perf-basic-prof"},
    {"chrome", chrome_advice},
    {"chromium", chrome_advice},
    {"java",
     "scorch reads HotSpot 17 and 21 when it records with its default stacks, or in top -g. Otherwise: "
     "Run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or run jcmd PID Compiler.perfmap before the "
     "recording ends. Add -XX:+PreserveFramePointer for whole stacks"},
    {"python", "Run Python 3.12 or later with -X perf"},
    {"dotnet", "Set DOTNET_PerfMapEnabled=1"},
    {"mono", "Run mono with --jitmap"},
    {"ruby", "Run Ruby 3.3 or later with --yjit-perf"},
    {"php", "Run php with -d opcache.jit_debug=0x10"},
    {"beam.smp", "Run erl with +JPperf true"},
    {"julia", "Set ENABLE_JITPROFILING=1"},
    {"luajit", "Build LuaJIT with -DLUAJIT_USE_PERFTOOLS"},
    {"wasmtime", "Run wasmtime with --profile=perfmap or --profile=jitdump"},
    {"postgres", "Set jit_profiling_support = on"},
});

/// Allows for a version, as in "python3.12" and "luajit-2.1".
bool is_version_of(std::string_view program, std::string_view name) {
  if (!program.starts_with(name)) return false;
  return program.find_first_not_of("0123456789.-", name.size()) == std::string_view::npos;
}

}  // namespace

std::string_view jit_advice_for(std::string_view program) {
  for (const RuntimeAdvice& runtime : runtime_advice) {
    if (is_version_of(program, runtime.program)) return runtime.advice;
  }
  return "Have the runtime write a perf map or a jitdump file: node --perf-basic-prof, java "
         "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, python -X perf or DOTNET_PerfMapEnabled=1";
}

}  // namespace scorch::symbols
