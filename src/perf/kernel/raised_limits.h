#pragma once

#include <sys/resource.h>

namespace scorch::kernel {

/// While it lives, the process may open as many descriptors and lock as much memory as its hard limits allow. A
/// recording takes four descriptors a CPU or more, so the usual soft limit of 1,024 ends at about 250 CPUs.
class RaisedLimits {
 public:
  RaisedLimits();
  RaisedLimits(const RaisedLimits&) = delete;
  RaisedLimits& operator=(const RaisedLimits&) = delete;
  ~RaisedLimits() { restore(); }

  /// Also for a forked child before its exec: a program that uses `select` breaks on descriptors beyond 1,023.
  void restore() const;

 private:
  rlimit descriptors_{};
  rlimit locked_memory_{};
};

}  // namespace scorch::kernel
