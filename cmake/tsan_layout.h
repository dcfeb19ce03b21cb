#pragma once

// The tsan preset includes this first. Where protobuf sees that sanitizer it adds a member to each message, which the
// libraries that we link to were built without.
#if __has_include(<absl/base/config.h>)
#include <absl/base/config.h>
#undef ABSL_HAVE_THREAD_SANITIZER
#endif
