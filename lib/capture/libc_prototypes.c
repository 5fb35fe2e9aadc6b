#include "capture/libc_prototypes.h"

#include "object/convention.h"

// A shape is the result, a colon and the parameters:
//
//     v void    i int     u unsigned  l long    z size_t     c char      . further arguments
//     f float   d double  D long double         p pointer    s string
//
// A char * is a string only if it must end in a NUL as the function is entered. A buffer to be
// filled, or one that comes with a length, is a pointer.
static const struct {
    const char *shape, *names;
} table[] = {
    // Strings
    {"z:s", "strlen"},
    {"z:pz", "strnlen"},
    {"i:ss", "strcmp strcasecmp strcoll strverscmp"},
    {"i:ppz", "strncmp strncasecmp memcmp bcmp"},
    {"s:ps", "strcpy"},
    {"p:ps", "stpcpy"},
    {"s:ss", "strcat strstr strcasestr strpbrk strtok"},
    {"p:ppz", "strncpy stpncpy memcpy memmove mempcpy"},
    {"s:spz", "strncat"},
    {"s:sc", "strchr strrchr strchrnul"},
    {"z:ss", "strspn strcspn"},
    {"s:s", "strdup getenv secure_getenv basename __xpg_basename dirname"},
    {"s:pz", "strndup getcwd"},
    {"s:ssp", "strtok_r"},
    {"s:ps", "strsep"},
    {"s:i", "strerror strsignal gai_strerror"},
    {"i:s", "atoi puts unlink remove rmdir chdir system unsetenv mkstemp"},
    {"l:s", "atol atoll"},
    {"d:s", "atof"},
    {"l:spi", "strtol strtoll __isoc23_strtol __isoc23_strtoll"},
    {"z:spi", "strtoul strtoull __isoc23_strtoul __isoc23_strtoull"},
    {"f:sp", "strtof"},
    {"d:sp", "strtod"},
    {"D:sp", "strtold"},
    {"i:i", "tolower toupper abs putchar close dup fsync fdatasync isatty raise epoll_create "
            "epoll_create1"},
    // Memory
    {"p:z", "malloc valloc _Znwm _Znam"},
    {"p:zz", "calloc aligned_alloc memalign"},
    {"p:pz", "realloc"},
    {"p:pzz", "reallocarray"},
    {"i:pzz", "posix_memalign"},
    {"v:p", "free _ZdlPv _ZdaPv rewind clearerr freeaddrinfo pthread_exit"},
    {"v:pz", "bzero explicit_bzero _ZdlPvm _ZdaPvm"},
    {"z:p", "malloc_usable_size"},
    {"p:piz", "memset memchr memrchr"},
    {"p:pzpz", "memmem"},
    {"p:ppzz", "__memcpy_chk __memmove_chk __strncpy_chk"},
    {"p:pizz", "__memset_chk"},
    {"s:psz", "__strcpy_chk"},
    {"p:pziiil", "mmap mmap64"},
    {"i:pz", "munmap mlock munlock gethostname"},
    {"i:pzi", "mprotect madvise msync"},
    {"v:pzzp", "qsort"},
    {"p:ppzzp", "bsearch"},
    // Streams
    {"p:ss", "fopen fopen64 popen"},
    {"p:is", "fdopen"},
    {"p:ssp", "freopen freopen64"},
    {"i:p", "fclose pclose fflush fgetc getc feof ferror fileno closedir pipe"},
    {"z:pzzp", "fread fwrite fread_unlocked fwrite_unlocked"},
    {"s:pip", "fgets"},
    {"l:ppp", "getline"},
    {"i:sp", "fputs stat stat64 lstat lstat64 vprintf execv execvp"},
    {"i:cp", "fputc putc"},
    {"i:pli", "fseek fseeko fseeko64"},
    {"l:p", "ftell ftello ftello64 time mktime"},
    {"i:ppiz", "setvbuf"},
    {"v:s", "perror"},
    {"i:s.", "printf scanf __isoc99_scanf"},
    {"i:ps.", "fprintf sprintf asprintf fscanf __isoc99_fscanf"},
    {"i:is.", "dprintf __printf_chk"},
    {"i:pzs.", "snprintf"},
    {"i:ss.", "sscanf __isoc99_sscanf __isoc23_sscanf"},
    {"i:psp", "vfprintf vsprintf vasprintf"},
    {"i:pzsp", "vsnprintf"},
    {"i:pis.", "__fprintf_chk"},
    {"i:pizs.", "__sprintf_chk"},
    {"i:pzizs.", "__snprintf_chk"},
    {"i:pzizsp", "__vsnprintf_chk"},
    // Files
    {"i:si.", "open open64"},
    {"i:isi.", "openat openat64"},
    {"i:su", "creat mkdir chmod"},
    {"i:si", "access"},
    {"i:ss", "rename link symlink"},
    {"l:ipz", "read write"},
    {"l:ipzz", "__read_chk"},
    {"l:ipzl", "pread pread64 pwrite pwrite64"},
    {"l:ipi", "readv writev sendmsg recvmsg"},
    {"l:ili", "lseek lseek64"},
    {"i:il", "ftruncate ftruncate64"},
    {"i:ip", "fstat fstat64 clock_gettime getrusage getrlimit getrlimit64 setrlimit setrlimit64"},
    {"i:ii", "dup2 listen shutdown kill flock"},
    {"i:ii.", "fcntl fcntl64"},
    {"i:iz.", "ioctl"},
    {"l:spz", "readlink"},
    {"s:sp", "realpath"},
    {"p:s", "opendir"},
    {"p:p", "readdir readdir64 localtime gmtime"},
    // Sockets
    {"i:iii", "socket"},
    {"i:iiip", "socketpair epoll_ctl"},
    {"i:ipu", "bind connect"},
    {"i:ipp", "accept getsockname getpeername sigaction sigprocmask pthread_sigmask"},
    {"i:ippi", "accept4"},
    {"l:ipzi", "send recv"},
    {"l:ipzipu", "sendto"},
    {"l:ipzipp", "recvfrom"},
    {"i:iiipu", "setsockopt"},
    {"i:iiipp", "getsockopt"},
    {"i:sspp", "getaddrinfo"},
    {"i:isp", "inet_pton"},
    {"s:ippu", "inet_ntop"},
    {"i:pzi", "poll"},
    {"i:ipppp", "select"},
    {"i:ipii", "epoll_wait"},
    // Processes and time
    {"i:", "fork getpid getppid gettid getchar rand sched_yield"},
    {"u:", "getuid geteuid getgid getegid"},
    {"l:", "random clock"},
    {"p:", "__errno_location"},
    {"v:i", "exit _exit"},
    {"v:u", "srand srandom"},
    {"i:spp", "execve"},
    {"i:ipi", "waitpid"},
    {"p:ip", "signal"},
    {"i:ssi", "setenv"},
    {"s:is", "setlocale"},
    {"l:i", "sysconf"},
    {"u:u", "sleep alarm"},
    {"i:u", "usleep"},
    {"i:pp", "nanosleep gettimeofday"},
    {"p:pp", "localtime_r gmtime_r"},
    {"z:pzsp", "strftime"},
    {"p:si", "dlopen"},
    {"p:ps", "dlsym"},
    // Threads
    {"i:pppp", "pthread_create"},
    {"i:p", "pthread_detach pthread_cancel pthread_mutex_lock pthread_mutex_trylock "
            "pthread_mutex_unlock pthread_mutex_destroy pthread_cond_signal "
            "pthread_cond_broadcast pthread_cond_destroy pthread_rwlock_rdlock "
            "pthread_rwlock_wrlock pthread_rwlock_unlock pthread_barrier_wait sem_wait sem_post"},
    {"i:pp", "pthread_join pthread_once pthread_mutex_init pthread_cond_init pthread_cond_wait "
             "pthread_key_create"},
    {"i:ppp", "pthread_cond_timedwait"},
    {"p:", "pthread_self"},
    {"p:u", "pthread_getspecific"},
    {"i:up", "pthread_setspecific"},
    {"i:ps", "pthread_setname_np"},
    // Mathematics
    {"d:d", "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh "
            "tanh floor ceil round trunc rint fabs"},
    {"f:f", "sqrtf expf logf log2f sinf cosf tanf floorf ceilf roundf"},
    {"D:D", "sqrtl expl logl floorl ceill"},
    {"d:dd", "pow fmod atan2 hypot fmin fmax"},
    {"f:ff", "powf fmodf atan2f"},
    {"D:DD", "powl"},
    {"d:di", "ldexp"},
    {"d:dp", "frexp modf"},
    {"l:d", "lround llround lrint llrint"},
};

static bool is_listed(const char *symbol, const char *names)
{
    size_t length = strlen(symbol);
    for (const char *at = names; length && (at = strstr(at, symbol)); at++)
        if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

static ValueType type_of(char letter)
{
    switch (letter) {
    case 'i':
        return scalar_type(TYPE_SIGNED, sizeof(int));
    case 'u':
        return scalar_type(TYPE_UNSIGNED, sizeof(unsigned));
    case 'l':
        return scalar_type(TYPE_SIGNED, sizeof(long));
    case 'z':
        return scalar_type(TYPE_UNSIGNED, sizeof(size_t));
    case 'c':
        return scalar_type(TYPE_CHAR, sizeof(char));
    case 'f':
        return scalar_type(TYPE_FLOAT, sizeof(float));
    case 'd':
        return scalar_type(TYPE_FLOAT, sizeof(double));
    case 'D':
        return (ValueType){TYPE_FLOAT, sizeof(long double), _Alignof(long double),
                           .long_double_bytes = UINT16_MAX, .float_sizes = sizeof(long double)};
    case 'p':
        return scalar_type(TYPE_POINTER, sizeof(void *));
    case 's':
        return scalar_type(TYPE_STRING, sizeof(char *));
    default:
        return (ValueType){TYPE_VOID};
    }
}

bool libc_prototype(const char *symbol, Prototype *prototype)
{
    size_t row = 0;
    while (row < COUNT_OF(table) && !is_listed(symbol, table[row].names))
        row++;
    if (row == COUNT_OF(table))
        return false;
    const char *shape = table[row].shape;
    *prototype = (Prototype){type_of(*shape), true, strchr(shape, '.') != NULL};
    for (shape += 2; *shape && *shape != '.'; shape++)
        prototype->parameters[prototype->count++] = (Parameter){"", type_of(*shape)};
    convention_place(prototype);
    return true;
}

bool libc_is_in(const char *library)
{
    // After the C and C++ libraries come those that stand in for parts of them.
    static const char *const starts[] = {
        "libc.",     "libc-",  "libm.",       "libm-",       "libdl.",      "librt.",  "libpthread",
        "libstdc++", "libc++", "libjemalloc", "libtcmalloc", "libmimalloc", "libasan", "libtsan"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(library, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}
