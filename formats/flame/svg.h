// Draws a laid-out flame graph.
#pragma once

#include "formats/flame/picture.h"

MUST_CHECK Error *flame_svg_write(FILE *stream, const FlamePicture *picture);
