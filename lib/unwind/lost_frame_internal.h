// What the search for a frame needs to know of machine code, and gives to the code that knows it.
#pragma once

#include "object/extents.h"
#include "unwind/lost_frame.h"

enum { ALIGNMENT = 16 }; // of the stack pointer at a call

// How a return address bears on a function.
typedef enum { CALL_NONE, CALL_OTHER, CALL_INDIRECT, CALL_LEADS_THERE } CallKind;

// In run-time addresses; empty if no table covers the address.
MUST_CHECK Error *lost_frame_function(const Mapping *mapping, uint64_t address, Extent *function);
Bytes lost_frame_code(const Mapping *mapping, Extent function);

MUST_CHECK Error *lost_frame_judge(const SpaceProcess *process, uint64_t address, uint64_t start,
                                   CallKind *kind);

// The rest is written once for each kind of CPU.

// From the stack pointer to the frame pointer, by the prologue at `start`.
uint64_t lost_frame_least_size(const LostFrame *frame, uint64_t start);

// Where an entry of the PLT leads, by the live process's slot; otherwise the address itself.
uint64_t lost_frame_skip_stub(const SpaceProcess *process, uint64_t address);

// Whether `code`, the function at `callee`, has a tail call of `start`.
bool lost_frame_jumps_to(const SpaceProcess *process, uint64_t callee, Bytes code, uint64_t start);

// Whether a function subtracts a register from the stack pointer, or aligns it.
bool lost_frame_may_grow(Bytes code);
