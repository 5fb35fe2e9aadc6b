// jemalloc under the prefix je_, beside libc's malloc. With link-time optimization its quick path
// is inlined, and callers fall back on malloc_default themselves; INLINED does as they do.
// @variant: called FLAGS=
// @variant: inlined FLAGS=-DINLINED
// @build: cp "$(cc -print-file-name=libjemalloc_pic.a)" whole.a && ar d whole.a jemalloc_cpp.pic.o
// @build: nm -g --defined-only whole.a | awk 'NF == 3 && $3 !~ /^je_|^DW/ { print $3, "je_" $3 }' | sort -u >names
// @build: objcopy --strip-debug --redefine-syms=names whole.a prefixed.a
// @build: cc -O2 -g -pthread $FLAGS -o prog "$SRC" prefixed.a -lm
// @total: alloc-count 20 0% main;by_malloc
// @total: live-bytes 1000 0% main;by_malloc
// @total: alloc-bytes 2000 0% main;by_calloc
// @total: alloc-bytes 33000 0% main;by_realloc
// @total: live-bytes 30000 0% main;by_realloc
// @total: live-bytes 5000 0% main;by_libc$
#include "../heap/site.h"

void *je_malloc(size_t), *je_malloc_default(size_t), *je_calloc(size_t, size_t);
void *je_realloc(void *, size_t);
void je_free(void *);

SITE void by_malloc(void)
{
    je_free(je_malloc(100));
#ifdef INLINED
    held = je_malloc_default(100);
#else
    held = je_malloc(100);
#endif
}

SITE void by_calloc(void)
{
    je_free(je_calloc(10, 20));
}

SITE void by_realloc(void)
{
    held = je_realloc(je_malloc(300), 3000);
}

SITE void by_libc(void)
{
    held = malloc(500);
}

int main(void)
{
    for (int i = 0; i < 10; i++) {
        by_malloc();
        by_calloc();
        by_realloc();
        by_libc();
    }
}
