// What `report` and `info` show of the heap as a whole.
#pragma once

#include "formats/text/data.h"
#include "profile/heap_chart.h"

// Lays out the chart that suits the output. It has no rows where the slice calls for none.
MUST_CHECK Error *heap_plan_chart(const TextOutput *out, const Slice *slice, Chart *chart);

// The lines that heap_print_chart takes.
size_t heap_chart_lines(const Chart *chart, const Profile *profile);
void heap_print_chart(const TextOutput *out, const Chart *chart, const Profile *profile);

// For a report of another metric: that there is a heap to look at, in a line or two.
void heap_print_pointer(const TextOutput *out, const Profile *profile);

// The lists "timeline" and "snapshots".
void heap_write_timeline(DataWriter *writer, const Profile *profile);
void heap_write_snapshots(DataWriter *writer, const Profile *profile);

// Fields of the whole recording; null if it has no heap.
void heap_write_totals(DataWriter *writer, const Profile *profile);
