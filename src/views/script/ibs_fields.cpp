#include "views/script/ibs_fields.h"

namespace scorch::script {
namespace {

struct IbsPageSize {
  uint32_t bytes;
};
struct IbsSource {
  uint32_t code;
  records::IbsDataSource source;
};
/// The content of a whole register.
struct IbsWord {
  uint64_t value;
  bool is_address = false;
};
using IbsValue = std::variant<bool, uint32_t, IbsPageSize, IbsSource, IbsWord>;

/// Gets the valid fields in the order of their bits, each register before its own.
class IbsFieldSink {
 public:
  virtual ~IbsFieldSink() = default;
  /// `label` is AMD's name and `key` ours.
  virtual void add(std::string_view label, std::string_view key, const IbsValue& value) = 0;

  template <class T>
  void maybe(std::string_view label, std::string_view key, const std::optional<T>& value) {
    if (value) add(label, key, *value);
  }
  void word(std::string_view label, std::string_view key, std::optional<uint64_t> value) {
    if (value) add(label, key, IbsWord{*value});
  }
  template <class Address>
  void address(std::string_view label, std::string_view key, const std::optional<Address>& value) {
    if (value) add(label, key, IbsWord{static_cast<uint64_t>(*value), true});
  }
};

void list_fetch(const records::IbsFetch& fetch, IbsFieldSink& sink) {
  sink.word("ibs_fetch_ctl", "ctl", fetch.control);
  sink.add("MaxCnt", "max_count", fetch.max_count);
  sink.add("Cnt", "count", fetch.count);
  sink.add("Lat", "latency", fetch.latency);
  sink.add("En", "", true);
  sink.add("Val", "", true);
  sink.add("Comp", "completed", fetch.completed);
  sink.maybe("IcMiss", "cache_miss", fetch.cache_miss);
  sink.add("PhyAddrValid", "", fetch.physical_address_valid);
  if (fetch.page_size_bytes) sink.add("L1TlbPgSz", "page_size", IbsPageSize{*fetch.page_size_bytes});
  sink.add("L1TlbMiss", "l1_tlb_miss", fetch.l1_tlb_miss);
  sink.add("L2TlbMiss", "l2_tlb_miss", fetch.l2_tlb_miss);
  sink.add("RandEn", "randomized", fetch.randomized);
  sink.maybe("L2Miss", "l2_miss", fetch.l2_miss);
  sink.maybe("L3MissOnly", "l3_miss_only", fetch.l3_miss_only);
  sink.maybe("FetchOcMiss", "op_cache_miss", fetch.op_cache_miss);
  sink.maybe("FetchL3Miss", "l3_miss", fetch.l3_miss);
  sink.address("IbsFetchLinAd", "address", std::optional(fetch.address));
  sink.address("IbsFetchPhysAd", "physical_address", fetch.physical_address);
  sink.word("ic_ibs_ext_ctl", "extended_ctl", fetch.extended_control);
  sink.maybe("IbsItlbRefillLat", "tlb_refill_latency", fetch.tlb_refill_latency);
}

void list_op_execution(const records::IbsOp& op, IbsFieldSink& sink) {
  sink.word("ibs_op_ctl", "ctl", op.control);
  sink.add("MaxCnt", "max_count", op.max_count);
  sink.maybe("L3MissOnly", "l3_miss_only", op.l3_miss_only);
  sink.add("En", "", true);
  sink.add("Val", "", true);
  sink.maybe("CntCtl", "counts_ops", op.counts_ops);
  sink.maybe("CurCnt", "current_count", op.current_count);
  sink.maybe("LdLatThrsh", "latency_threshold", op.latency_threshold);
  sink.maybe("LdLatEn", "latency_filter", op.latency_filter);
  sink.address("IbsOpRip", "rip", op.rip);

  sink.word("ibs_op_data", "data", op.data);
  sink.add("CompToRetCtr", "completion_to_retire", op.completion_to_retire);
  sink.add("TagToRetCtr", "tag_to_retire", op.tag_to_retire);
  sink.maybe("OpReturn", "branch_is_return", op.branch_is_return);
  sink.maybe("OpBrnTaken", "branch_taken", op.branch_taken);
  sink.maybe("OpBrnMisp", "branch_mispredicted", op.branch_mispredicted);
  sink.add("BrnRet", "branch", op.branch);
  sink.add("RipInvalid", "rip_invalid", !op.rip);
  sink.maybe("BrnFuse", "branch_fused", op.branch_fused);
  sink.add("Microcode", "microcode", op.microcode);
}

void list_op_memory(const records::IbsOp& op, IbsFieldSink& sink) {
  sink.word("ibs_op_data2", "data2", op.data2);
  sink.maybe("CacheHitSt", "line_owned", op.line_owned);
  sink.maybe("RmtNode", "remote_node", op.remote_node);
  sink.maybe("StrmSt", "streaming_store", op.streaming_store);
  sink.maybe("RmtSocket", "remote_socket", op.remote_socket);
  if (op.data_source && op.data_source_code) {
    sink.add("DataSrc", "data_source", IbsSource{*op.data_source_code, *op.data_source});
  }

  sink.word("ibs_op_data3", "data3", op.data3);
  sink.add("LdOp", "load", op.load);
  sink.add("StOp", "store", op.store);
  sink.maybe("DcL1TlbMiss", "l1_tlb_miss", op.l1_tlb_miss);
  sink.maybe("DcL2TlbMiss", "l2_tlb_miss", op.l2_tlb_miss);
  sink.maybe("DcL1TlbHit2M", "l1_tlb_hit_2m", op.l1_tlb_hit_2m);
  sink.maybe("DcL1TlbHit1G", "l1_tlb_hit_1g", op.l1_tlb_hit_1g);
  sink.maybe("DcL2TlbHit2M", "l2_tlb_hit_2m", op.l2_tlb_hit_2m);
  if (op.page_size_bytes) sink.add("PageSize", "page_size", IbsPageSize{*op.page_size_bytes});
  sink.add("DcMiss", "cache_miss", op.cache_miss);
  sink.add("DcMisAcc", "misaligned", op.misaligned);
  sink.add("DcWcMemAcc", "write_combining", op.write_combining);
  sink.add("DcUcMemAcc", "uncached", op.uncached);
  sink.add("DcLockedOp", "locked", op.locked);
  sink.add("DcMissNoMabAlloc", "no_miss_buffer", op.no_miss_buffer);
  sink.add("DcLinAddrValid", "", op.address.has_value());
  sink.add("DcPhyAddrValid", "", op.physical_address_valid);
  sink.maybe("DcL2TlbHit1G", "l2_tlb_hit_1g", op.l2_tlb_hit_1g);
  sink.maybe("L2Miss", "l2_miss", op.l2_miss);
  sink.add("SwPf", "software_prefetch", op.software_prefetch);
  sink.maybe("OpMemWidth", "size", op.size_bytes);
  sink.maybe("OpDcMissOpenMemReqs", "open_requests", op.open_requests);
  sink.maybe("DcMissLat", "miss_latency", op.miss_latency);
  sink.maybe("TlbRefillLat", "tlb_refill_latency", op.tlb_refill_latency);
  sink.address("IbsDCLinAd", "address", op.address);
  sink.address("IbsDCPhysAd", "physical_address", op.physical_address);
}

void list_ibs_fields(const ingest::IbsSample& sample, IbsFieldSink& sink) {
  if (const auto* fetch = std::get_if<records::IbsFetch>(&sample)) list_fetch(*fetch, sink);
  if (const auto* op = std::get_if<records::IbsOp>(&sample)) {
    list_op_execution(*op, sink);
    list_op_memory(*op, sink);
    sink.address("IbsBrTarget", "branch_target", op->branch_target);
    sink.word("ibs_op_data4", "data4", op->data4);
    sink.maybe("LdResync", "load_resync", op->load_resync);
  }
}

/// A flag, a count, a size or a code.
uint32_t ibs_number(const IbsValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  if (const auto* size = std::get_if<IbsPageSize>(&value)) return size->bytes;
  if (const auto* source = std::get_if<IbsSource>(&value)) return source->code;
  return std::get<uint32_t>(value);
}

struct IbsPairSink final : IbsFieldSink {
  explicit IbsPairSink(LineBuffer& into) : line(into), start(into.size()) {}

  void add(std::string_view /*label*/, std::string_view key, const IbsValue& value) override {
    const auto* word = std::get_if<IbsWord>(&value);
    if (key.empty() || (word != nullptr && !word->is_address)) return;
    if (line.size() != start) line.put(' ');
    line.text(key);
    line.put('=');
    if (word != nullptr) {
      line.text("0x");
      line.hex(word->value);
    } else if (const auto* source = std::get_if<IbsSource>(&value)) {
      for (const char letter : name_of(source->source)) {
        line.put(letter == ' ' ? '_' : letter);
      }
    } else {
      line.decimal(ibs_number(value));
    }
  }

  LineBuffer& line;
  size_t start;
};

struct IbsJsonSink final : IbsFieldSink {
  explicit IbsJsonSink(JsonWriter& into) : json(into) {}

  void add(std::string_view /*label*/, std::string_view key, const IbsValue& value) override {
    if (key.empty()) return;
    json.key(key);
    if (const auto* word = std::get_if<IbsWord>(&value)) {
      json.address(word->value);
    } else if (const auto* flag = std::get_if<bool>(&value)) {
      json.value(*flag);
    } else if (const auto* source = std::get_if<IbsSource>(&value)) {
      json.value(name_of(source->source)).field("data_source_code", source->code);
    } else {
      json.value(ibs_number(value));
    }
  }

  JsonWriter& json;
};

struct IbsRegisterSink final : IbsFieldSink {
  explicit IbsRegisterSink(LineBuffer& into) : line(into), start(into.size()) {}

  void add(std::string_view label, std::string_view /*key*/, const IbsValue& value) override {
    if (const auto* word = std::get_if<IbsWord>(&value)) {
      line.print("{}{}:\t{:016x}", line.size() == start ? "" : "\n", label, word->value);
    } else if (const auto* size = std::get_if<IbsPageSize>(&value)) {
      line.print(" {} ", label);
      line.page_size(size->bytes);
      line.put('B');
    } else {
      line.print(" {} {}", label, ibs_number(value));
      if (const auto* source = std::get_if<IbsSource>(&value)) line.print("={}", name_of(source->source));
    }
  }

  LineBuffer& line;
  size_t start;
};

}  // namespace

void write_ibs_pairs(LineBuffer& line, const ingest::IbsSample& sample) {
  IbsPairSink sink(line);
  list_ibs_fields(sample, sink);
}

void write_ibs_members(JsonWriter& json, const ingest::IbsSample& sample) {
  const auto* op = std::get_if<records::IbsOp>(&sample);
  json.field("kind", op != nullptr ? "op" : "fetch");
  json.key("capabilities").address(op != nullptr ? op->capabilities : std::get<records::IbsFetch>(sample).capabilities);
  IbsJsonSink sink(json);
  list_ibs_fields(sample, sink);
}

void write_ibs_registers(LineBuffer& line, const ingest::IbsSample& sample) {
  IbsRegisterSink sink(line);
  list_ibs_fields(sample, sink);
  if (line.size() != sink.start) line.put('\n');
}

}  // namespace scorch::script
