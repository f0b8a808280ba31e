#include "gpu/xet/tree.h"

#include <stdbool.h>
#include <string.h>

#include "gpu/digest/cpu.h"
#include "gpu/xet/constants.h"

enum {
    LEAST_GROUP = 3,
    MEMO_SIZE = 32,
};

static bool may_end_group(const struct xet_node *node) {
    return node->hash.words[6] % 4 == 0;
}

static bool ends_group(const struct xet_node *node, size_t members) {
    return members == XET_GROUP_LIMIT || (members >= LEAST_GROUP && may_end_group(node));
}

/* Writes a member's line, and returns its end. snprintf would take longer than the hashing. */
static char *spell(const struct xet_node *node, char *out) {
    const uint8_t *bytes = (const uint8_t *)&node->hash;
    for (size_t i = 0; i < sizeof node->hash; i++) {
        uint8_t byte = bytes[i ^ 7];
        *out++ = "0123456789abcdef"[byte / 16];
        *out++ = "0123456789abcdef"[byte % 16];
    }
    out = mempcpy(out, " : ", 3);
    char digits[20];
    char *first = digits + sizeof digits;
    for (uint64_t size = node->size; size > 0; size /= 10)
        *--first = (char)('0' + size % 10);
    out = mempcpy(out, first, (size_t)(digits + sizeof digits - first));
    *out = '\n';
    return out + 1;
}

static struct xet_node parent_of(const struct xet_node *members, size_t count) {
    struct xet_node parent = {.level = members->level + 1};
    char text[BLAKE3_LEAF];
    char *end = text;
    for (size_t i = 0; i < count; i++) {
        end = spell(&members[i], end);
        parent.size += members[i].size;
    }
    parent.hash = blake3_of_leaf(&xet_node_key, text, (size_t)(end - text));
    return parent;
}

/* How many nodes precede the first boundary that is certain. A bit stands for each size that the
 * open group may have. */
static size_t count_uncertain(const struct xet_node *nodes, size_t count) {
    unsigned sizes = (1U << XET_GROUP_LIMIT) - 1;
    size_t i = 0;
    for (; i < count && sizes != 1; i++) {
        unsigned still_open =
            (1U << (may_end_group(&nodes[i]) ? LEAST_GROUP : XET_GROUP_LIMIT)) - 1;
        sizes *= 2;
        sizes = (sizes & still_open) | (sizes > still_open);
    }
    return i;
}

/* Each level leaves its uncertain nodes before the next level's, and its open group after them. */
size_t xet_condense(struct xet_node *nodes, size_t count) {
    size_t first = 0;
    for (size_t limit = count; first < limit;) {
        first += count_uncertain(nodes + first, limit - first);
        size_t parents_end = first;
        size_t group = first;
        for (size_t i = first; i < limit; i++) {
            if (ends_group(&nodes[i], i + 1 - group)) {
                nodes[parents_end++] = parent_of(nodes + group, i + 1 - group);
                group = i + 1;
            }
        }
        memmove(nodes + parents_end, nodes + group, (count - group) * sizeof *nodes);
        count -= group - parents_end;
        limit = parents_end;
    }
    return count;
}

/* Where chunks repeat, no boundary is ever certain. But then the groups repeat too. */
struct memo {
    uint32_t present; /* a bit for each entry */
    struct xet_group groups[MEMO_SIZE];
    struct xet_node parents[MEMO_SIZE];
};

static struct xet_node recall_parent(struct memo *memo, const struct xet_group *group) {
    size_t at = (group->members->hash.words[0] + group->count) % MEMO_SIZE;
    size_t size = offsetof(struct xet_group, members) + group->count * sizeof *group->members;
    if (!(memo->present >> at & 1) || memo->groups[at].count != group->count ||
        memcmp(&memo->groups[at], group, size) != 0) {
        memo->present |= 1U << at;
        memcpy(&memo->groups[at], group, size);
        memo->parents[at] = parent_of(group->members, group->count);
    }
    return memo->parents[at];
}

void xet_tree_add(struct xet_tree *tree, const struct xet_node *nodes, size_t count) {
    struct memo memo;
    memo.present = 0;
    for (size_t i = 0; i < count; i++) {
        for (struct xet_node node = nodes[i];;) {
            while (tree->height <= node.level)
                tree->open[tree->height++].count = 0;
            struct xet_group *group = &tree->open[node.level];
            group->members[group->count++] = node;
            if (!ends_group(&node, group->count))
                break;
            node = recall_parent(&memo, group);
            group->count = 0;
        }
    }
}

struct digest xet_tree_finish(struct xet_tree *tree) {
    struct digest file_hash = {0};
    for (size_t level = 0; level < tree->height; level++) {
        const struct xet_group *group = &tree->open[level];
        if (level + 1 == tree->height && group->count == 1) {
            file_hash = blake3_of_leaf(&xet_file_key, &group->members->hash, sizeof file_hash);
        } else if (group->count > 0) {
            struct xet_node parent = parent_of(group->members, group->count);
            xet_tree_add(tree, &parent, 1);
        }
    }
    tree->height = 0;
    return file_hash;
}
