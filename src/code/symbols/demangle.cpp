#include <pthread.h>

#include <csetjmp>

#include "code/symbols/demangle_languages.h"
#include "code/symbols/symbolizer.h"

// Otherwise libiberty declares a `basename` that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef HAVE_DECL_BASENAME

namespace scorch::symbols {
namespace {

constexpr size_t longest_mangled_name = 256 << 10;
/// Mangled names can refer back to their own parts, so a short one can expand without bound.
constexpr size_t longest_demangled_name = 1 << 20;
/// The C++ demangler takes stack in proportion to the name. Up to this length any thread has enough.
constexpr size_t longest_name_for_any_stack = 2048;

struct Demangling {
  std::string mangled;
  std::string text;
  bool succeeded = false;
  std::jmp_buf give_up{};
};

void append_demangled_piece(const char* piece, size_t size, void* context) {
  auto& job = *static_cast<Demangling*>(context);
  // A callback has no other way to stop a demangler. Only C frames lie between here and the target.
  if (job.text.size() + size > longest_demangled_name) std::longjmp(job.give_up, 1);
  job.text.append(piece, size);
}

void* run_demanglers(void* context) {
  auto& job = *static_cast<Demangling*>(context);
  if (setjmp(job.give_up) != 0) return nullptr;
  // Rust's older names are also valid C++ ones, so Rust goes first.
  job.succeeded = rust_demangle_callback(job.mangled.c_str(), DMGL_NO_OPTS, append_demangled_piece, &job) != 0;
  if (job.succeeded) return nullptr;
  job.text.clear();
  job.succeeded =
      cplus_demangle_v3_callback(job.mangled.c_str(), DMGL_NO_RECURSE_LIMIT, append_demangled_piece, &job) != 0;
  return nullptr;
}

void run_demanglers_on_large_stack(Demangling& job) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t{8} << 20) + job.mangled.size() * 1024);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, run_demanglers, &job) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace

std::string demangled(std::string_view name) {
  if (auto text = demangled_ocaml(name)) return std::move(*text);
  if (auto text = demangled_d(name)) return std::move(*text);
  const bool is_mangled = name.starts_with("_Z") || name.starts_with("_R") || name.starts_with("_GLOBAL_");
  if (!is_mangled || name.size() > longest_mangled_name) return std::string(name);

  // "@plt" and symbol versions are no part of the mangling.
  const size_t suffix = std::min(name.find('@'), name.size());
  Demangling job{.mangled = std::string(name.substr(0, suffix))};
  if (job.mangled.size() <= longest_name_for_any_stack) {
    run_demanglers(&job);
  } else {
    run_demanglers_on_large_stack(job);
  }
  if (!job.succeeded || job.text.empty()) return std::string(name);
  job.text += name.substr(suffix);
  return std::move(job.text);
}

}  // namespace scorch::symbols
