// The loader's variables are meant for the target, whose libc may be another. The launcher puts
// this before their names, and dprof takes it off again once it is loaded.
#pragma once

#define HELD_PREFIX "DPROF_HELD_"
