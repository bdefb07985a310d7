#pragma once
#include <cstdlib>
inline float knob(const char* n, float d) { return getenv(n) ? atof(getenv(n)) : d; }
