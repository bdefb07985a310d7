#include "common/files.h"

#include <gmock/gmock.h>

#include "common/error.h"
#include "scratch_folder.h"

namespace herdmask {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Files, WhatIsWrittenReadsBack) {
  const ScratchFolder folder;
  const std::string bytes(200'000, '\0');
  write_file(folder / "new/pen.bin", "old");
  write_file(folder / "new/pen.bin", bytes);
  EXPECT_EQ(read_file(folder / "new/pen.bin"), bytes);
}

TEST(Files, AFailedWriteNamesThePathAndLeavesNoDraft) {
  const ScratchFolder folder;
  write_file(folder / "taken/inner", "kept");
  EXPECT_THAT([&] { write_file(folder / "taken", "x"); }, ThrowsMessage<Error>(HasSubstr("taken")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AFolderOrAMissingFileIsRefused) {
  const ScratchFolder folder;
  EXPECT_THROW(read_file(folder.path()), InputError);
  EXPECT_THAT([&] { read_file(folder / "gone"); }, ThrowsMessage<InputError>(HasSubstr("gone")));
}

}  // namespace
}  // namespace herdmask
