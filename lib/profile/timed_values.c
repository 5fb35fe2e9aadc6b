#include "profile/timed_values.h"

// Doubled, this gives round numbers.
static const uint64_t FIRST_STEP = 125 * NS_PER_US;

void timed_values_start(TimedValues *timed, TimeDetail detail, uint64_t origin)
{
    *timed = (TimedValues){detail, origin, detail == TIMES_IN_STEPS ? FIRST_STEP : 0};
}

static Error *put(TimedValues *timed, TimedSum sum)
{
    sum.key.time = LARGER(sum.key.time, timed->origin);
    if (timed->step)
        sum.key.time -= (sum.key.time - timed->origin) % timed->step;
    TimedSum *kept;
    TRY(table_put(&timed->sums, &sum.key, &kept));
    for (size_t i = 0; i < TIMED_FIGURES; i++)
        kept->figures[i] = value_add(kept->figures[i], sum.figures[i]);
    return NULL;
}

static Error *widen_steps_to_reach(TimedValues *timed, uint64_t time)
{
    uint64_t span = time - SMALLER(time, timed->origin);
    if (!timed->step || span / timed->step < MOST_TIME_STEPS)
        return NULL;
    while (span / timed->step >= MOST_TIME_STEPS)
        timed->step *= 2;
    AUTO_TABLE typeof(timed->sums) old = timed->sums;
    timed->sums = (typeof(old)){0};
    VECTOR_EACH (sum, &old)
        TRY(put(timed, *sum));
    return NULL;
}

Error *timed_values_add(TimedValues *timed, TimedSum sum)
{
    if (!timed->detail)
        return NULL;
    TRY(widen_steps_to_reach(timed, sum.key.time));
    return put(timed, sum);
}

Error *timed_values_add_stretch(TimedValues *timed, TimedKey key, uint64_t start)
{
    uint64_t end = key.time;
    if (!timed->step)
        return timed_values_add(timed, (TimedSum){key, {(int64_t)(end - start)}});
    TRY(widen_steps_to_reach(timed, end));
    for (key.time = start; key.time < end;) {
        uint64_t left_of_step = timed->step - (key.time - timed->origin) % timed->step;
        uint64_t part = SMALLER(left_of_step, end - key.time);
        TRY(put(timed, (TimedSum){key, {(int64_t)part}}));
        key.time += part;
    }
    return NULL;
}

static int earlier_first(const void *a, const void *b)
{
    const TimedKey *first = a, *second = b;
    return COMPARE(first->time, second->time) ?: memcmp(first, second, sizeof *first);
}

void timed_values_sort(TimedValues *timed)
{
    hash_index_free(&timed->sums.index);
    vector_sort(&timed->sums, earlier_first);
}

Error *profile_add_timed_value(Profile *profile, uint32_t metric, Sample sample, uint64_t time,
                               int64_t value)
{
    if (!value)
        return NULL;
    TimedValue timed = {time, value};
    TRY(table_intern(&profile->samples, &sample, &timed.sample));
    return vector_push(&profile->metrics.items[metric].timeline, timed);
}
