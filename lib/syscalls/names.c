#include "syscalls/machine.h"

enum { FIRST_SHARED = 424 }; // from here on, all machines number their calls alike

// clang-format off
static const char *const shared[] = {
    "pidfd_send_signal", "io_uring_setup", "io_uring_enter", "io_uring_register", "open_tree",
    "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "pidfd_open", "clone3", "close_range",
    "openat2", "pidfd_getfd", "faccessat2", "process_madvise", "epoll_pwait2", "mount_setattr",
    "quotactl_fd", "landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self",
    "memfd_secret", "process_mrelease", "futex_waitv", "set_mempolicy_home_node", "cachestat",
    "fchmodat2", "map_shadow_stack", "futex_wake", "futex_wait", "futex_requeue", "statmount",
    "listmount", "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
};
// clang-format on

const char *syscall_name(uint64_t number)
{
    if (number < FIRST_SHARED)
        return syscall_own_name(number);
    return number - FIRST_SHARED < COUNT_OF(shared) ? shared[number - FIRST_SHARED] : NULL;
}
