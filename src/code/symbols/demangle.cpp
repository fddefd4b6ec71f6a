#include <pthread.h>

#include <algorithm>
#include <csetjmp>

#include "code/symbols/demangle_languages.h"
#include "code/symbols/signature.h"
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
  bool with_parameters = false;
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
  job.succeeded = rust_demangle_callback(job.mangled.c_str(), job.with_parameters ? DMGL_VERBOSE : DMGL_NO_OPTS,
                                         append_demangled_piece, &job) != 0;
  if (job.succeeded) return nullptr;
  job.text.clear();
  const int options = DMGL_NO_RECURSE_LIMIT | (job.with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0);
  job.succeeded = cplus_demangle_v3_callback(job.mangled.c_str(), options, append_demangled_piece, &job) != 0;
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

bool is_mangled(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with("_R") || name.starts_with("_GLOBAL_");
}

std::string demangle(std::string_view name, bool with_parameters) {
  if (!is_mangled(name) || name.size() > longest_mangled_name) return std::string(name);

  // "@plt" and symbol versions are no part of the mangling.
  const size_t suffix = std::min(name.find('@'), name.size());
  Demangling job{.mangled = std::string(name.substr(0, suffix)), .with_parameters = with_parameters};
  if (job.mangled.size() <= longest_name_for_any_stack) {
    run_demanglers(&job);
  } else {
    run_demanglers_on_large_stack(job);
  }
  if (!job.succeeded || job.text.empty()) return std::string(name);
  job.text += name.substr(suffix);
  return std::move(job.text);
}

}  // namespace

std::string demangled(std::string_view name) {
  if (auto text = demangled_ocaml(name)) return std::move(*text);
  if (auto text = demangled_d(name)) return std::move(*text);
  return demangle(name, false);
}

Signature signature_of(std::string_view linkage_name) {
  if (!is_mangled(linkage_name)) return {};
  Signature signature{.text = demangle(linkage_name, true)};

  // The demangler ends the name of a clone of a clone with " [clone .part.0] [clone .isra.0]".
  constexpr std::string_view clone_mark = " [clone ";
  std::string suffixes;
  for (size_t mark = signature.text.find(clone_mark); mark != std::string::npos;
       mark = signature.text.find(clone_mark)) {
    const size_t end = std::min(signature.text.find(']', mark), signature.text.size());
    suffixes += signature.text.substr(mark + clone_mark.size(), end - mark - clone_mark.size());
    signature.text.erase(mark, end + 1 - mark);
  }
  if (!suffixes.empty()) {
    signature.variant = "clone " + suffixes;
  } else if (linkage_name.ends_with("D0Ev") && signature.text.find("::~") != std::string::npos) {
    signature.variant = "deleting";
  }
  return signature;
}

bool may_be_private_to_its_file(std::string_view linkage_name) {
  if (!is_mangled(linkage_name)) return true;
  // A static function has an L before the length of its name, and an anonymous namespace has this fixed name.
  const auto is_static_mark = [](char letter, char next) { return letter == 'L' && next >= '1' && next <= '9'; };
  return std::ranges::adjacent_find(linkage_name, is_static_mark) != linkage_name.end() ||
         linkage_name.find("_GLOBAL__N") != std::string_view::npos;
}

std::string_view without_cold_suffix(std::string_view name) {
  return is_mangled(name) ? name.substr(0, name.find(".cold")) : name;
}

}  // namespace scorch::symbols
