#pragma once

#include <string>
#include <vector>

#include "perf/file/event_catalog.h"
#include "perf/file/file_header.h"
#include "perf/file/input_file.h"
#include "perf/file/seal.h"
#include "perf/file/simpleperf_records.h"
#include "perf/records/record.h"

namespace scorch::perfdata {

/// Builds a `Header` from a file's sections and from header records.
class HeaderReader {
 public:
  void set_byte_order(bool swapped) { header_.features.byte_swapped = swapped; }
  /// Comes before anything else is read from `file`, since it may repair bytes of it.
  Result<> read_seal(InputFile& file);
  /// Reads all but the records of the file layout, and gives the section that they are in.
  Result<Section> read_file(const InputFile& file, const Signature& signature);
  /// Takes in ATTR, EVENT_TYPE, BUILD_ID, EVENT_UPDATE or FEATURE. False if the record is damaged.
  Result<bool> add_record(records::RecordView record);
  Result<bool> add_simpleperf_record(records::RecordView record) {
    return simpleperf_.add(record, header_.features, events_);
  }
  void add_feature(Feature feature, ByteBuffer section);
  /// Takes in the notes at the end of a pipe. False if they are damaged.
  bool add_notes(Bytes body);

  EventCatalog& events() { return events_; }
  /// Brings the header's events up to date.
  void publish_events() { header_.events = events_.table(); }
  const Header& header() const { return header_; }

  /// Whether the sections already show that records are missing, or that the last one may be torn.
  bool expects_ragged_end() const { return expects_ragged_end_; }
  /// Whether scorch's recorder never came to finish the file. Old files have no sections either, but only scorch also
  /// describes the machine in records.
  bool is_unfinished() const { return lacks_final_sections_ && !header_.features.sections.empty(); }
  bool is_sealed() const { return seal_.has_value(); }
  bool has_file_layout() const { return has_file_layout_; }
  EndCause end_cause() const;
  uint64_t unknown_features() const { return unknown_features_; }
  std::vector<std::string> warnings() const;

 private:
  Result<> read_events(const InputFile& file, const FileHeader& layout);
  Result<> read_event_types(const InputFile& file, Section section);
  Result<Section> read_sections(const InputFile& file, const FileHeader& layout);
  /// Gives the end of the last section, or nothing if not one is where the table says.
  Result<std::optional<uint64_t>> read_features(const InputFile& file, const FileHeader& layout);
  Result<> read_tail(const InputFile& file, uint64_t start);
  void take_trailer(Result<Trailer> trailer);
  Result<bool> add_attr_record(Bytes body);

  Header header_;
  EventCatalog events_;
  SimpleperfRecords simpleperf_;
  std::optional<Seal> seal_;
  std::vector<std::string> warnings_;
  uint64_t unknown_features_ = 0;
  uint64_t damaged_features_ = 0;
  uint64_t stray_bytes_ = 0;
  bool has_file_layout_ = false;
  bool expects_ragged_end_ = false;
  /// The file layout, without the sections that its writer adds last.
  bool lacks_final_sections_ = false;
};

}  // namespace scorch::perfdata
