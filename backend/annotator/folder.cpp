#include "annotator/folder.h"

#include <algorithm>

#include "common/content_key.h"
#include "common/files.h"
#include "formats/names.h"
#include "http/message.h"
#include "media/image.h"
#include "media/video_names.h"

namespace herdmask::annotator {
namespace {

namespace fs = std::filesystem;
using http::StatusError;

constexpr std::string_view video_labels = ".labels";

}  // namespace

Folder::Folder(const fs::path& opened, bool takes_drops)
    : root_(fs::weakly_canonical(fs::absolute(opened))), takes_drops_(takes_drops) {
  if (takes_drops || fs::is_directory(root_)) return;
  if (!fs::is_regular_file(root_))
    throw InputError("There is no file or folder {}", opened.string());
  only_file_ = root_.filename();
  root_ = root_.parent_path();
}

Item Folder::item_named(std::string name) const {
  const bool video = !has_image_extension(name);
  std::string labels = video ? name + std::string(video_labels) : without_extension(name) + ".json";
  // With the root in it, a tab that outlives the server cannot save into another folder.
  std::string key = ContentKey::of(root_.native()).then(name).hex().substr(0, 16);
  return {std::move(key), std::move(name), video, std::move(labels)};
}

std::vector<Item> Folder::list() {
  std::vector<Item> items;
  if (only_file_.empty()) {
    const std::size_t prefix = (root_ / "").native().size();
    std::unordered_map<std::string, std::string> labels;  // From the usual spelling to the real.
    for (const fs::path& file : list_files(root_, true)) {
      const std::string name = file.native().substr(prefix);
      if (extension_of(file) == ".json") {
        labels[name.substr(0, name.rfind('.')) + ".json"] = name;
        const std::string parent = name.substr(0, name.rfind('/'));
        if (parent.ends_with(video_labels)) labels[parent] = parent;
      } else if (has_image_extension(file) || has_video_extension(file)) {
        items.push_back(item_named(name));
      }
    }
    for (Item& item : items) {
      const auto found = labels.find(item.labels);
      item.labelled = found != labels.end();
      if (item.labelled) item.labels = found->second;
    }
  } else {
    Item& item = items.emplace_back(item_named(only_file_));
    item.labelled = fs::exists(root_ / item.labels);
  }
  const std::lock_guard lock(mutex_);
  for (const Item& item : items) items_.insert_or_assign(item.key, item);
  listed_ = true;
  return items;
}

Item Folder::item(const std::string& key) {
  std::unique_lock lock(mutex_);
  if (!listed_) {  // The page is older than the server.
    lock.unlock();
    list();
    lock.lock();
  }
  const auto found = items_.find(key);
  if (found == items_.end()) throw StatusError(404, "The open folder has no such file");
  return found->second;
}

fs::path Folder::reach(const fs::path& name) const {
  std::error_code problem;
  fs::path real = fs::weakly_canonical(root_ / name, problem);
  if (problem) throw InputError("Cannot open {}: {}", name.string(), problem.message());
  // A link that is left leads nowhere yet, so there is no telling where.
  if (std::ranges::mismatch(root_, real).in1 != root_.end() || fs::is_symlink(real)) {
    throw StatusError(403, "{} is a link that leads out of the open folder", name.string());
  }
  return real;
}

fs::path Folder::file(const fs::path& name) const {
  fs::path real = reach(name);
  if (!fs::is_regular_file(real)) throw StatusError(404, "There is no file {}", name.string());
  return real;
}

void Folder::check_takes_drops() const {
  if (!takes_drops_) throw StatusError(403, "Files in an opened folder are never added or removed");
}

Item Folder::add(std::string_view name, std::string_view bytes) {
  check_takes_drops();
  const fs::path wanted = safe_name(name);
  const auto hidden = [](const fs::path& part) { return part.native().starts_with('.'); };
  if (std::ranges::any_of(wanted, hidden) ||
      !(has_image_extension(wanted) || has_video_extension(wanted))) {
    throw InputError("{} is no photo or video of a kind that can be read", name);
  }
  const std::lock_guard lock(mutex_);
  fs::path free = wanted;
  for (int copy = 2;; ++copy) {
    Item item = item_named(free);
    const fs::path file = reach(free);
    if (!fs::exists(file) && !fs::exists(root_ / item.labels)) {
      write_file(file, bytes);
    } else if (!fs::is_regular_file(file) || MappedFile(file).bytes() != bytes) {
      free.replace_filename(
          fmt::format("{} ({}){}", wanted.stem().string(), copy, wanted.extension().string()));
      continue;
    }
    items_.emplace(item.key, item);
    return item;
  }
}

void Folder::remove(const Item& item) {
  check_takes_drops();
  fs::remove_all(reach(item.labels));
  fs::remove(reach(item.name));
}

}  // namespace herdmask::annotator
