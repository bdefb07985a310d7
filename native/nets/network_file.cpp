#include "nets/network_file.h"

#include <charconv>
#include <limits>

#include "common/error.h"

namespace herdmask {

NetworkFile NetworkFile::parse(std::string_view bytes, std::string origin, FileKind kind) {
  TensorFile stored = TensorFile::parse(bytes, origin);
  return of(std::move(stored), std::move(origin), kind);
}

NetworkFile NetworkFile::of(TensorFile stored, std::string origin, FileKind kind) {
  const bool ours = is_ours(stored);
  NetworkFile file{std::move(stored.tensors), std::move(stored.metadata), std::move(origin)};
  if (!ours) {
    throw InputError("{} was not written by herdmask, and a {} file of format {} is needed",
                     file.origin, kind.name, kind.version);
  }
  if (file.text("herdmask") != kind.name) {
    throw InputError("{} is a {} file of format {}, but a {} file of format {} is needed",
                     file.origin, file.text("herdmask"), file.text("version"), kind.name,
                     kind.version);
  }
  if (file.number("version", 1, std::numeric_limits<int>::max()) > kind.version) {
    throw InputError(
        "{} has {} format {}, and this herdmask reads up to format {}: update herdmask",
        file.origin, kind.name, file.text("version"), kind.version);
  }
  for (const auto& [name, tensor] : file.tensors) {
    if (!tensor.isfinite().all().item<bool>()) {
      throw InputError("{} is damaged: '{}' holds values that are not finite", file.origin, name);
    }
  }
  return file;
}

std::string NetworkFile::serialize(FileKind kind) const {
  TensorFile stored{.metadata = settings};
  stored.metadata["herdmask"] = kind.name;
  stored.metadata["version"] = std::to_string(kind.version);
  for (const auto& [name, tensor] : tensors)
    stored.tensors[name] = tensor.detach().cpu().contiguous();
  return stored.serialize();
}

NetworkFile NetworkFile::halved() const {
  NetworkFile file = *this;
  for (auto& [name, tensor] : file.tensors) {
    // A norm's statistics are few, and can lie outside the range of 16 bits.
    if (tensor.dim() > 1) tensor = tensor.detach().to(at::kHalf);
  }
  return file;
}

const std::string& NetworkFile::text(const std::string& name) const {
  const auto found = settings.find(name);
  if (found == settings.end()) throw InputError("{} is damaged: it states no {}", origin, name);
  return found->second;
}

double NetworkFile::number(const std::string& name, double least, double most) const {
  const std::string& digits = text(name);
  double value = std::numeric_limits<double>::quiet_NaN();
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (value >= least && value <= most) return value;
  throw InputError("{} is damaged: its {} is '{}', not from {} to {}", origin, name, digits, least,
                   most);
}

}  // namespace herdmask
