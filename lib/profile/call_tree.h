// A slice merged by function, from the root down or from the leaves up.
//
// Children are worked out when a view asks for them, so a view pays only for what it shows.
#pragma once

#include "profile/slice.h"

typedef enum { TREE_CALLEES, TREE_CALLERS } TreeDirection;

typedef enum { ORDER_SIZE, ORDER_CHANGE, ORDER_SELF, ORDER_NAME } TreeOrder;

typedef struct {
    uint32_t parent;                   // NO_ID at the root, node 0
    uint32_t function;                 // NO_ID at the root of a whole tree
    uint32_t first_child, child_count; // set by call_tree_expand
    uint32_t first_member, member_count;
    bool expanded;
    bool inlined;  // in every stack that passes through here
    int64_t total; // of the stacks that pass through here
    int64_t self;  // of those that go no further in the tree's direction
    BaseCost base;
    // For a metric of calls. The count is of the last function in the order of calling, and takes
    // in the calls inside a recursion too. The time is the total.
    int64_t calls, time;
} CallNode;

// For ORDER_SIZE: the larger of the two totals.
static inline int64_t call_node_size(const CallNode *node)
{
    return node->base.total ? LARGER(node->total, node->base.total) : node->total;
}

// A slice node that a call node merges, and the slice node whose cost it carries.
typedef struct {
    uint32_t node, origin;
    bool is_nested; // within another call of the tree's function, which carries the cost
} CallMember;

typedef struct {
    const Slice *slice;
    TreeDirection direction;
    TreeOrder order; // of children; set it before expanding anything
    bool of_function;
    VECTOR(CallNode) nodes;
    VECTOR(CallMember) members;
    uint32_t *child_of_function; // scratch: all NO_ID between calls
} CallTree;

enum { CALL_TREE_ROOT = 0 };

// With NO_ID for `function`: the whole tree, top-down or inverted. Otherwise what that function
// calls or is called by; a stack that holds it several times counts once, at the outermost call.
MUST_CHECK Error *call_tree_init(CallTree *tree, const Slice *slice, TreeDirection direction,
                                 uint32_t function);
void call_tree_free(CallTree *tree);

// Adds the node's children, if that is still to do. It moves `nodes`.
MUST_CHECK Error *call_tree_expand(CallTree *tree, uint32_t node);

// The child of an expanded node with the most cost, or for ORDER_CHANGE the most changed; or NO_ID.
uint32_t call_tree_hottest_child(const CallTree *tree, uint32_t node);
