#include "jobs/label_next.h"

#include <cmath>

#include <gtest/gtest.h>

namespace herdmask {
namespace {

/// Images from one camera lie at nearly one angle.
ImageInDoubt image(const std::string& name, float doubt, float angle) {
  return {name, doubt, {std::cos(angle), std::sin(angle)}};
}

std::vector<std::string> names_of(const NextToLabel& next, std::size_t count) {
  std::vector<std::string> names;
  for (const ImageInDoubt& one : next.best(count)) names.push_back(one.name);
  return names;
}

TEST(NextToLabel, EachCameraComesBeforeASecondImageOfAny) {
  NextToLabel next;
  next.consider(image("barn 1", 0.8F, 0.01F));
  next.consider(image("barn 2", 0.9F, 0));
  next.consider(image("night", 0.5F, 0.4F));
  next.consider(image("yard", 0.3F, -0.4F));
  EXPECT_EQ(names_of(next, 9), (std::vector<std::string>{"barn 2", "night", "yard", "barn 1"}));
}

TEST(NextToLabel, CopiesAndSureImagesAreNotWorthLabelling) {
  NextToLabel next;
  EXPECT_TRUE(next.best().empty());
  next.consider(image("pen", 0.9F, 0));
  next.consider(image("copy", 0.9F, 0));
  next.consider(image("sure", 0, 1));
  EXPECT_EQ(names_of(next, 3), std::vector<std::string>{"pen"});
}

TEST(NextToLabel, TheMostDoubtfulOfVeryManyIsKept) {
  NextToLabel next;
  for (int i = 0; i < 20'000; ++i) next.consider(image(std::to_string(i), i == 7 ? 0.9F : 0.1F, 0));
  EXPECT_EQ(names_of(next, 1), std::vector<std::string>{"7"});
}

}  // namespace
}  // namespace herdmask
