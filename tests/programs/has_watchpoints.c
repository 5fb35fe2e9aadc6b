// Exits with 0 if a hardware watchpoint counts a write.
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile long watched;

int main(void)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                         .size = sizeof attributes,
                                         .bp_type = HW_BREAKPOINT_W,
                                         .bp_addr = (unsigned long)&watched,
                                         .bp_len = sizeof watched,
                                         .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    watched = 1;
    long count = 0;
    return read(fd, &count, sizeof count) != sizeof count || !count;
}
