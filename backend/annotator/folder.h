#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace herdmask::annotator {

/// A photo or a video.
struct Item {
  /// Stands for the file in requests, so that they hold no paths, and names need not be UTF-8.
  std::string key;
  std::string name;  ///< Its path within the folder.
  bool video = false;
  /// The path of a photo's Labelme file, or of the folder with those of a video's frames.
  std::string labels;
  bool labelled = false;  ///< When the folder was last listed.
};

/// All that the page can reach on disk. Any thread may use it.
class Folder {
 public:
  /// Opens a folder with all below it, or one photo or video. With `takes_drops` it is herdmask's
  /// own folder of copies, and need not exist yet. Throws InputError if there is nothing to open.
  Folder(const std::filesystem::path& opened, bool takes_drops);

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] bool takes_drops() const { return takes_drops_; }
  /// Throws a 403 unless it does.
  void check_takes_drops() const;

  /// As it is now, in natural order.
  std::vector<Item> list();
  /// Throws a 404 if there is none.
  Item item(const std::string& key);

  /// Where a path within the folder leads. Throws a 403 if a link takes it outside.
  [[nodiscard]] std::filesystem::path reach(const std::filesystem::path& name) const;
  /// The same, for a file that has to be there.
  [[nodiscard]] std::filesystem::path file(const std::filesystem::path& name) const;

  /// Stores a copy, under another name if this one is taken by a different file.
  Item add(std::string_view name, std::string_view bytes);
  /// Removes a copy with its labels.
  void remove(const Item& item);

 private:
  [[nodiscard]] Item item_named(std::string name) const;

  std::filesystem::path root_;
  std::string only_file_;
  bool takes_drops_;
  std::mutex mutex_;
  std::unordered_map<std::string, Item> items_;
  bool listed_ = false;
};

}  // namespace herdmask::annotator
