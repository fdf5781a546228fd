// The whole API.
#pragma once

#include "halops/buffer.h"
#include "halops/context.h"
#include "halops/convolution.h"
#include "halops/driver.h"
#include "halops/fully_connected.h"
#include "halops/image.h"
#include "halops/pooling.h"
#include "halops/post_ops_operator.h"
#include "halops/problem.h"
#include "halops/profile.h"
#include "halops/separable.h"
#include "halops/timing.h"
#include "halops/tuning.h"
#include "halops/variant.h"
#include "halops/version.h"
