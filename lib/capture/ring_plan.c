#include "capture/ring_plan.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

enum {
    KIB = 1 << 10,
    SMALLEST_RING = 16 * KIB,
    USUAL_RING = 4096 * KIB, // 64 full samples
    LARGEST_RING = 64 * KIB * KIB,
    MOST_IN_ALL = 512 * KIB * KIB,
    USUAL_RATE = 1000,
    LEAST_SAMPLES_IN_RING = 8,
    CHANGE_RING_SHARE = 16,
    USUAL_ALLOWANCE_KIB = 516,
};

LockLimits lock_limits_claim(uint64_t cpu_count)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_MEMLOCK, &limit);
    long allowance = file_read_number("/proc/sys/kernel/perf_event_mlock_kb", USUAL_ALLOWANCE_KIB);
    // Root usually has no limit at all; if it has, mapping fails and the plan is halved.
    uint64_t own = geteuid() == 0 ? MOST_IN_ALL : SMALLER(limit.rlim_max, MOST_IN_ALL);
    return (LockLimits){(uint64_t)allowance * KIB * cpu_count, own, (uint64_t)getpagesize(),
                        cpu_count};
}

static RingPlan plan_for(size_t ring, const LockLimits *limits)
{
    return (RingPlan){ring, LARGER(ring / CHANGE_RING_SHARE, 2 * limits->page_size),
                      (uint32_t)SMALLER(ring / LEAST_SAMPLES_IN_RING, FULL_STACK_BYTES)};
}

static uint64_t locked_bytes(RingPlan plan, const LockLimits *limits)
{
    return (plan.sample_ring + plan.change_ring + 2 * limits->page_size) * limits->cpu_count;
}

RingPlan ring_plan_first(const LockLimits *limits, uint64_t rate)
{
    size_t ring = USUAL_RING;
    while (ring < LARGEST_RING && ring / USUAL_RING * USUAL_RATE < rate)
        ring *= 2;
    // Where a second recorder could not get by on its own limit, leave it part of the allowance.
    bool others_get_by =
        limits->own >= locked_bytes(plan_for((size_t)4 * SMALLEST_RING, limits), limits);
    uint64_t budget = limits->own + (others_get_by ? limits->shared : limits->shared * 3 / 5);
    RingPlan plan = plan_for(ring, limits);
    while (locked_bytes(plan, limits) > budget && ring_plan_halve(&plan, limits))
        continue;
    return plan;
}

bool ring_plan_halve(RingPlan *plan, const LockLimits *limits)
{
    if (plan->sample_ring <= LARGER(SMALLEST_RING, limits->page_size))
        return false;
    *plan = plan_for(plan->sample_ring / 2, limits);
    return true;
}

void ring_plan_spare(RingPlan *plan, const LockLimits *limits, uint64_t rate)
{
    enum { FEW_CPUS = 4, LEAST_SAMPLES = 2 * LEAST_SAMPLES_IN_RING };
    // A ring lasts a quarter of a second, or an eighth where there are many.
    uint64_t samples = LARGER(rate / (limits->cpu_count <= FEW_CPUS ? 4 : 8), LEAST_SAMPLES);
    size_t change_ring = plan->change_ring;
    while (plan->sample_ring / 2 >= samples * FULL_STACK_BYTES && ring_plan_halve(plan, limits))
        continue;
    if (limits->cpu_count <= FEW_CPUS)
        plan->change_ring = change_ring;
}
