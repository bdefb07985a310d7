#include "http/work_queue.h"

#include <latch>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "common/interlude.h"
#include "http/message.h"

namespace herdmask::http {
namespace {

class BusyQueue : public testing::Test {
 protected:
  /// Occupies the queue's thread until release_ is counted down, and then runs `rest`.
  void occupy(Priority priority, const std::function<void()>& rest) {
    queue_.post(priority, [this, rest] {
      started_.count_down();
      release_.wait();
      rest();
    });
    started_.wait();
  }

  bool note(Priority priority, char letter) {
    return queue_.post(priority, [this, letter] { order_ += letter; });
  }

  std::string finish() {
    release_.count_down();
    return queue_.run(Priority::long_job, [this] { return order_; });
  }

  std::latch started_{1};
  std::latch release_{1};
  std::string order_;
  WorkQueue queue_{2};
};

TEST_F(BusyQueue, RunsClicksFirstAndEqualsInTurn) {
  occupy(Priority::click, [] {});
  note(Priority::long_job, 'j');
  note(Priority::warm_up, 'w');
  note(Priority::click, 'a');
  note(Priority::click, 'b');
  EXPECT_EQ(finish(), "abwj");
}

TEST_F(BusyQueue, IsBoundedAndBackgroundWorkTakesNoRoomFromClicks) {
  occupy(Priority::click, [] {});
  EXPECT_TRUE(note(Priority::warm_up, 'v') && note(Priority::warm_up, 'w'));
  EXPECT_FALSE(note(Priority::warm_up, 'x'));
  EXPECT_TRUE(note(Priority::click, 'a') && note(Priority::click, 'b'));
  EXPECT_THROW(queue_.run(Priority::click, [] {}), StatusError);
  EXPECT_EQ(finish(), "abvw");
}

TEST_F(BusyQueue, LongWorkGivesWayOnlyToWhatIsMoreUrgent) {
  occupy(Priority::long_job, [this] {
    order_ += '(';
    queue_.give_way();
    order_ += ')';
  });
  note(Priority::long_job, 'j');
  note(Priority::click, 'a');
  EXPECT_EQ(finish(), "(a)j");
}

TEST_F(BusyQueue, AnInterludeTakesOnlyClicksAndCanBeHeldOff) {
  occupy(Priority::long_job, [this] {
    {
      const Interlude none;
      Interlude::offer();
    }
    order_ += '(';
    Interlude::offer();
    order_ += ')';
  });
  note(Priority::encode, 'e');
  queue_.post(Priority::click, [this] {
    Interlude::offer();
    order_ += 'a';
  });
  note(Priority::click, 'b');
  EXPECT_EQ(queue_.waiting(), 3);
  EXPECT_EQ(finish(), "(ab)e");
}

TEST(WorkQueue, RunsTheWorkOfManyThreadsOneAtATime) {
  WorkQueue queue(8);
  int count = 0;
  const auto add = [&] {
    Interlude::offer();
    ++count;
    queue.give_way();
  };
  {
    std::vector<std::jthread> callers(8);
    for (int index = 0; std::jthread& caller : callers) {
      caller = std::jthread([&, priority = static_cast<Priority>(index++ % 4)] {
        for (int turn = 0; turn < 200; ++turn) queue.run(priority, add);
      });
    }
  }
  EXPECT_EQ(queue.run(Priority::long_job, [&] { return count; }), 1600);
}

TEST(WorkQueue, PassesOnFailuresAndKeepsItsThread) {
  WorkQueue queue(1);
  const auto thread = queue.run(Priority::click, std::this_thread::get_id);
  EXPECT_THROW(queue.run(Priority::click, [] { throw InputError("no"); }), InputError);
  EXPECT_EQ(queue.run(Priority::click, std::this_thread::get_id), thread);
}

}  // namespace
}  // namespace herdmask::http
