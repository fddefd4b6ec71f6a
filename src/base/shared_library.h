#pragma once

namespace scorch {

/// A library that is loaded on first use, so that commands which do not need it start no slower. It stays loaded.
///
/// The portable build replaces shared_library.cpp: it has some of these libraries built in, and can load no others.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file);

  /// False in the portable build, where it is no use to advise installing a library.
  static bool is_supported();

  /// False if the library or the function is missing.
  template <class Function>
  bool bind(Function& function, const char* name) const {
    function = reinterpret_cast<Function>(find(name));
    return function != nullptr;
  }

 private:
  void* find(const char* name) const;

  void* handle_ = nullptr;
};

}  // namespace scorch
