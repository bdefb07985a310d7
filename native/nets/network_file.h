#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "nets/parameters.h"
#include "nets/weights.h"

namespace herdmask {

/// One kind of file that we train and store, and the newest version of its format.
struct FileKind {
  std::string_view name;
  int version = 1;
};

/// A safetensors file of ours: tensors, and the settings that go with them.
struct NetworkFile {
  NamedTensors tensors;
  std::map<std::string, std::string> settings;
  std::string origin;  ///< Names the file in errors.

  /// Throws InputError if the bytes are damaged, of another kind or of a newer version.
  static NetworkFile parse(std::string_view bytes, std::string origin, FileKind kind);
  static NetworkFile of(TensorFile stored, std::string origin, FileKind kind);
  static bool is_ours(const TensorFile& stored) { return stored.metadata.contains("herdmask"); }
  [[nodiscard]] std::string serialize(FileKind kind) const;

  /// The same, in half the bytes, as is enough for finished weights.
  [[nodiscard]] NetworkFile halved() const;

  /// Each throws InputError if the setting is missing or out of range.
  [[nodiscard]] const std::string& text(const std::string& name) const;
  [[nodiscard]] double number(const std::string& name, double least, double most) const;
};

}  // namespace herdmask
