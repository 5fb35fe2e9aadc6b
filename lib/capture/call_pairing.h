// Pairs the entries and returns that a runtime reports, and so opens and closes a thread's calls.
//
// Returns name no function, only the place of the return address. A return, or a new call, at a
// place above open calls shows that those were left: by an exception, longjmp, or a switch to
// another coroutine. They are parked by place, and taken up again should one of them return after
// all.
#pragma once

#include "capture/call_thread.h"
#include "capture/tick_clock.h"

// Takes CallEvents from the start of `records` while they are before `end`; gives their size.
MUST_CHECK Error *call_pairing_read(CallThread *thread, const void *ring, Bytes records,
                                    const TickClock *clock, uint64_t end, size_t *used);
