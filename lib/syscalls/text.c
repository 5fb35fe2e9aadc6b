#include "syscalls/text.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/un.h>

#include "base/cursor.h"
#include "base/text.h"
#include "syscalls/flags.h"
#include "syscalls/machine.h"
#include "syscalls/values.h"

static void put_words(Buffer *out, Bytes words)
{
    buffer_put_text(out, "[");
    for (Cursor left = cursor_over(words); cursor_left(&left);) {
        buffer_put_text(out, left.offset ? ", " : "");
        const char *start = (const char *)words.data + left.offset;
        text_quote_bytes(out, cursor_bytes(&left, strnlen(start, cursor_left(&left))));
        cursor_bytes(&left, SMALLER(cursor_left(&left), 1));
    }
    buffer_put_text(out, "]");
}

static void put_address(Buffer *out, Bytes bytes)
{
    union {
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
    } address;
    memset(&address, 0, sizeof address);
    size_t size = SMALLER(bytes.size, sizeof address);
    if (size)
        memcpy(&address, bytes.data, size);
    char host[INET6_ADDRSTRLEN];
    sa_family_t family = address.local.sun_family;
    buffer_put_text(out, "{");
    syscall_put_number(out, FORM_DOMAIN, family);
    if (family == AF_INET && size >= sizeof address.four) {
        buffer_put_format(out, " %s:%u",
                          inet_ntop(family, &address.four.sin_addr, host, sizeof host),
                          ntohs(address.four.sin_port));
    } else if (family == AF_INET6 && size >= offsetof(struct sockaddr_in6, sin6_scope_id)) {
        buffer_put_format(out, " [%s]:%u",
                          inet_ntop(family, &address.six.sin6_addr, host, sizeof host),
                          ntohs(address.six.sin6_port));
    } else if (family == AF_UNIX && size > sizeof family) {
        const char *path = address.local.sun_path;
        size_t room = SMALLER(size - sizeof family, sizeof address.local.sun_path);
        bool is_abstract = !*path;
        buffer_put_text(out, is_abstract ? " @" : " ");
        text_quote_bytes(out, (Bytes){(const uint8_t *)path + is_abstract,
                                      is_abstract ? room - 1 : strnlen(path, room)});
    }
    buffer_put_text(out, "}");
}

// False if the memory was not read.
static bool put_memory(Buffer *out, const char *before, int letter, Cursor *values)
{
    uint64_t extent = cursor_varint(values);
    Bytes bytes = extent ? cursor_sized(values) : (Bytes){0};
    if (!extent || values->failed)
        return false;
    buffer_put_text(out, before);
    if (letter == FORM_PAIR) {
        Cursor pair = cursor_over(bytes);
        int first = (int)cursor_u32(&pair);
        buffer_put_format(out, "[%d, %d]", first, (int)cursor_u32(&pair));
    } else if (letter == FORM_ADDRESS || letter == FORM_PEER) {
        put_address(out, bytes);
    } else {
        (letter == FORM_WORDS ? put_words : text_quote_bytes)(out, bytes);
    }
    buffer_put_text(out, extent == MEMORY_CUT ? "..." : "");
    return true;
}

void syscall_put_arguments(Bytes form, Bytes values, Buffer *out)
{
    Cursor left = cursor_over(values);
    uint64_t previous = 0;
    for (size_t i = 0; i < SMALLER(form.size, SYSCALL_ARGUMENTS + 1); i++) {
        int letter = form.data[i];
        const char *comma = i ? ", " : "";
        uint64_t value = form_is_argument(letter) ? (uint64_t)cursor_signed(&left) : 0;
        if (letter == FORM_UNKNOWN || left.failed)
            buffer_put_format(out, "%s...", comma);
        bool creates =
            (previous & O_CREAT) || (previous & PORTABLE_O_TMPFILE) == PORTABLE_O_TMPFILE;
        if (!form_is_argument(letter) || left.failed || (letter == FORM_NEW_MODE && !creates))
            return;
        buffer_put_text(out, comma);
        if (!form_is_read_at_entry(letter) || !put_memory(out, "", letter, &left))
            syscall_put_number(out, letter, value);
        previous = value;
    }
}

static void put_failure(Buffer *out, int code)
{
    // The kernel's own, which the program never sees.
    enum { FIRST_RESTART = 512 };
    static const char *const restarts[] = {"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", NULL,
                                           "ERESTART_RESTARTBLOCK"};
    size_t restart = (size_t)(code - FIRST_RESTART);
    if (restart < COUNT_OF(restarts) && restarts[restart])
        buffer_put_format(out, "? %s (interrupted)", restarts[restart]);
    else if (strerrorname_np(code))
        buffer_put_format(out, "-1 %s (%s)", strerrorname_np(code), strerrordesc_np(code));
    else
        buffer_put_format(out, "-1 (errno %d)", code);
}

void syscall_put_result(Bytes form, Bytes values, Buffer *out)
{
    Cursor left = cursor_over(values);
    int64_t result = cursor_signed(&left);
    if (left.failed)
        return;
    if (syscall_failed(result)) {
        put_failure(out, (int)-result);
        return;
    }
    bool is_pointer = form.size && form.data[form.size - 1] == FORM_GIVES_POINTER;
    syscall_put_number(out, is_pointer ? FORM_POINTER : FORM_LONG, (uint64_t)result);
    for (size_t i = 0; i < SMALLER(form.size, SYSCALL_ARGUMENTS); i++)
        if (form_is_read_at_exit(form.data[i]))
            put_memory(out, " ", form.data[i], &left);
}
