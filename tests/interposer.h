// The test program defines OpenCL's functions itself, so the library's calls pass through it on their way to the
// loader.
#pragma once

namespace halops::tests {

// How many kernels have been enqueued so far.
int launches();

}  // namespace halops::tests
