// Notes the programs whose allocations cannot be seen, so that an empty profile misleads nobody.
#pragma once

#include "capture/sink.h"

// A program that was run and is yet to be judged.
typedef struct {
    uint32_t pid;
    bool has_runtime, reports_blocks;
    bool is_patched; // its own allocator
} WatchedProgram;

// Zeroed is ready.
typedef struct {
    TABLE(WatchedProgram) watched;
    TABLE(uint64_t) judged; // an image, and how it fared
    size_t note_count;
} HeapBlindSpots;

void heap_blind_spots_free(HeapBlindSpots *spots);

MUST_CHECK Error *heap_blind_spots_see_exec(HeapBlindSpots *spots, uint32_t pid);
void heap_blind_spots_see_runtime(HeapBlindSpots *spots, uint32_t pid);
void heap_blind_spots_see_custom(HeapBlindSpots *spots, uint32_t pid);
void heap_blind_spots_see_patch(HeapBlindSpots *spots, uint32_t pid);

void heap_blind_spots_forget_vacant(HeapBlindSpots *spots, const Images *images);

// For a process that ends.
MUST_CHECK Error *heap_blind_spots_judge(HeapBlindSpots *spots, Sink *sink,
                                         const SpaceProcess *process);

// For those that have had time to start, or with UINT64_MAX for all.
MUST_CHECK Error *heap_blind_spots_judge_settled(HeapBlindSpots *spots, Sink *sink, uint64_t now);
