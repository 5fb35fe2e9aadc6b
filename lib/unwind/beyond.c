#include "unwind/beyond.h"

#include "base/cursor.h"

enum { WORD = 8 };

Bytes beyond_chain_from(const SampledStack *sample, uint64_t frame_pointer)
{
    // Go on arm64 keeps its frame record below the stack pointer, where the copy cannot vouch for
    // it.
    if (HAS_LINK_REGISTER && frame_pointer + WORD == sample->copy.address)
        return (Bytes){0};
    Cursor chain = cursor_over(sample->chain);
    cursor_u64(&chain); // where the thread stood
    for (uint64_t at = sample->registers.values[REGISTER_FP], address; at != frame_pointer;)
        if (!stack_read(&sample->copy, at + WORD, &address) ||
            without_signature(address) != cursor_u64(&chain) || chain.failed ||
            !stack_read(&sample->copy, at, &at))
            return (Bytes){0};
    return cursor_bytes(&chain, cursor_left(&chain));
}
