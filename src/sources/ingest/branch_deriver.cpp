#include "perf/records/branch.h"
#include "sources/ingest/branch_callers.h"
#include "sources/ingest/deriver.h"

namespace scorch::ingest {
namespace {

class BranchDeriver final : public Deriver {
 public:
  explicit BranchDeriver(const DeriverSetup& setup) : setup_(setup), callers_(setup) {}

  void derive(const ParsedSample& sample, const DerivedSample& itself, std::vector<DerivedSample>& derived) override {
    callers_.start(sample, itself);
    for (size_t index = 0; index < records::branch_count(sample.fields.branches); ++index) {
      const records::Branch branch = records::branch_at(sample.fields.branches, index);
      // These are registers that the hardware had not filled yet.
      if (raw(branch.from) == 0 && raw(branch.to) == 0) continue;

      const CodeAddress target = locate(branch.to);
      DerivedSample& counted = derived.emplace_back(DerivedSample{.kind = profile::EventKind::branches,
                                                                  .period = 1,
                                                                  .leaf = locate(branch.from),
                                                                  .attributes = attributes_of(branch, target)});
      if (branch.cycles != 0) counted.measures = setup_.measured(profile::Measure::branch_cycles, branch.cycles);
      callers_.undo(branch, target, counted);
    }
  }

 private:
  /// A branch does not say at which privilege level its ends lie.
  CodeAddress locate(RuntimeAddress address) const {
    const CodeAddress in_user_code = setup_.resolver.locate(CpuLevel::user, address);
    if (in_user_code.module != ModuleId::unknown) return in_user_code;
    return raw(address) == 0 ? CodeAddress()
                             : without_unknown_offset(setup_.resolver.locate(CpuLevel::kernel, address));
  }

  profile::AttributeSetId attributes_of(const records::Branch& branch, CodeAddress target) const {
    profile::AttributeSetId set = profile::AttributeSetId::none;
    if (branch.predicted || branch.mispredicted) {
      const std::string_view outcome = branch.mispredicted ? "mispredicted" : "predicted";
      set = setup_.attributes.with(set, profile::attribute::prediction, outcome);
    }
    return setup_.attributes.with(set, profile::attribute::branch_target, setup_.tree.intern(target));
  }

  DeriverSetup setup_;
  BranchCallers callers_;
};

}  // namespace

std::unique_ptr<Deriver> branch_deriver(const DeriverSetup& setup) {
  return std::make_unique<BranchDeriver>(setup);
}

}  // namespace scorch::ingest
