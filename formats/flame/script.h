// The part of a flame graph that makes it interactive: flame.js and the data that it reads.
#pragma once

#include "base/buffer.h"
#include "formats/flame/picture.h"

// Appends two <script> elements, which must follow the drawing.
MUST_CHECK Error *flame_script_put(Buffer *out, const FlamePicture *picture);
