herdmask_test(track
  SOURCES
    track_test.cpp
  USES herdmask::tracking)

herdmask_test(label_next
  SOURCES
    label_next_test.cpp
  USES herdmask::jobs)

herdmask_test(evaluate_clicks
  SOURCES
    evaluate_clicks_test.cpp
  USES herdmask::jobs)
