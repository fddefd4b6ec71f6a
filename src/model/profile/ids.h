// The ids of a profile's tables.
#pragma once

#include <cstdint>

namespace scorch::profile {

enum class ThreadId : uint32_t {};
enum class FunctionId : uint32_t {};
enum class LocationId : uint32_t {};
enum class StackId : uint32_t { none = UINT32_MAX };
enum class AttributeSetId : uint32_t { none = UINT32_MAX };
enum class MeasuresId : uint32_t { none = UINT32_MAX };

}  // namespace scorch::profile
