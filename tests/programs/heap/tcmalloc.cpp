// Linked against tcmalloc (libgoogle-perftools-dev), whose new and delete bypass malloc and free.
// @build: c++ -std=c++17 -O2 -g -o prog "$SRC" -ltcmalloc_minimal
// @total: alloc-count 500 0% main;by_malloc
// @total: live-bytes 10000 0% main;by_malloc
// @total: alloc-count 500 0% main;by_new
// @total: live-bytes 7200 0% main;by_new
// @total: alloc-count 500 0% main;by_new_array
// @total: live-bytes 72000 0% main;by_new_array
// @total: peak-bytes 4000000 0% main;by_vector
// @total: live-bytes 0 0% main;by_vector
#include <cstdio>
#include <cstdlib>
#include <gperftools/malloc_extension_c.h>
#include <vector>

#define SITE __attribute__((noipa)) static

struct Node {
    char bytes[72];
};

static void *volatile raw;
static Node *volatile node, *volatile nodes;

SITE void by_malloc()
{
    raw = std::malloc(100);
}
SITE void by_new()
{
    node = new Node;
}
SITE void by_new_array()
{
    nodes = new Node[10];
}
SITE void by_vector()
{
    std::vector<int> numbers(1000000);
    raw = numbers.data();
}

static bool owned(const void *block)
{
    return MallocExtension_GetOwnership(block) == MallocExtension_kOwned;
}

int main()
{
    int served = 0;
    for (int i = 0; i < 500; i++) {
        by_malloc();
        by_new();
        by_new_array();
        served += owned(raw) + owned(node) + owned(nodes);
        if (i % 5) {
            std::free(raw);
            delete node;
            delete[] nodes;
        }
    }
    by_vector();
    std::printf("%d served by tcmalloc\n", served);
}
