#include "capture/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

Error *ring_map(Ring *ring, int fd, size_t size)
{
    size_t page = (size_t)getpagesize();
    uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return error_from_errno(errno, "cannot map a sample buffer");
    *ring = (Ring){.control = (void *)memory, .data = memory + page, .size = size};
    return NULL;
}

void ring_unmap(Ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    *ring = (Ring){0};
}

void ring_refresh(Ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

uint64_t ring_word(const Ring *ring, size_t offset)
{
    uint64_t word;
    memcpy(&word, ring->data + ((ring->tail + offset) & (ring->size - 1)), sizeof word);
    return word;
}

bool ring_peek(const Ring *ring, struct perf_event_header *header)
{
    if (ring->tail == ring->head)
        return false;
    uint64_t word = ring_word(ring, 0);
    memcpy(header, &word, sizeof *header);
    return header->size >= sizeof *header && header->size <= ring->head - ring->tail;
}

Bytes ring_record(const Ring *ring, size_t size, uint8_t spare[RING_LARGEST_RECORD])
{
    size_t start = ring->tail & (ring->size - 1), before_end = ring->size - start;
    if (size <= before_end)
        return (Bytes){ring->data + start, size};
    memcpy(spare, ring->data + start, before_end);
    memcpy(spare + before_end, ring->data, size - before_end);
    return (Bytes){spare, size};
}

void ring_advance(Ring *ring, size_t size)
{
    ring->tail += size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
