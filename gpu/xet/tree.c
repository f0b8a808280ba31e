#include "gpu/xet/tree.h"

#include <stdbool.h>
#include <string.h>

#include "gpu/digest/cpu.h"
#include "gpu/xet/constants.h"

enum {
    LEAST_GROUP = 3,
    BATCH_SIZE = 16,
    MEMO_SIZE = 32,
};

static bool may_end_group(const struct xet_node *node) {
    return node->hash.words[6] % 4 == 0;
}

static bool ends_group(const struct xet_node *node, size_t members) {
    return members == XET_GROUP_LIMIT || (members >= LEAST_GROUP && may_end_group(node));
}

static char hex_digit(uint8_t value) {
    return (char)(value + (value < 10 ? '0' : 'a' - 10));
}

/* Writes a member's line, and returns its end. snprintf would take longer than the hashing. */
static char *spell(const struct xet_node *node, char *out) {
    uint64_t words[4];
    memcpy(words, &node->hash, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = __builtin_bswap64(words[i]);
    for (size_t i = 0; i < sizeof words; i++) {
        uint8_t byte = ((const uint8_t *)words)[i];
        *out++ = hex_digit(byte / 16);
        *out++ = hex_digit(byte % 16);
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

/* Sets all of the parent but its hash, and returns the length of the text that gives that. The
 * parent may replace a member. */
static uint32_t spell_group(const struct xet_node *members, size_t count, char text[BLAKE3_LEAF],
                            struct xet_node *parent) {
    uint64_t size = 0;
    char *end = text;
    for (size_t i = 0; i < count; i++) {
        end = spell(&members[i], end);
        size += members[i].size;
    }
    *parent = (struct xet_node){.size = size, .level = members->level + 1};
    return (uint32_t)(end - text);
}

static struct xet_node parent_of(const struct xet_node *members, size_t count) {
    struct xet_node parent;
    char text[BLAKE3_LEAF];
    uint32_t length = spell_group(members, count, text, &parent);
    parent.hash = blake3_of_leaf(&xet_node_key, text, length);
    return parent;
}

/* Parents that wait to be hashed side by side. */
struct batch {
    size_t count;
    struct blake3_node leaves[BATCH_SIZE];
    char texts[BATCH_SIZE][BLAKE3_LEAF];
};

static void finish_batch(struct batch *batch) {
    blake3_of_nodes(&xet_node_key, batch->leaves, batch->count);
    batch->count = 0;
}

static void add_to_batch(struct batch *batch, const struct xet_node *members, size_t count,
                         struct xet_node *parent) {
    char *text = batch->texts[batch->count];
    batch->leaves[batch->count++] = (struct blake3_node){
        .data = (const uint8_t *)text,
        .out = &parent->hash,
        .length = spell_group(members, count, text, parent),
        .first_flags = BLAKE3_LEAF_START,
        .last_flags = BLAKE3_LEAF_END | BLAKE3_ROOT,
    };
    if (batch->count == BATCH_SIZE)
        finish_batch(batch);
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
    struct batch batch;
    batch.count = 0;
    size_t first = 0;
    for (size_t limit = count; first < limit;) {
        first += count_uncertain(nodes + first, limit - first);
        size_t parents_end = first;
        size_t group = first;
        for (size_t i = first; i < limit; i++) {
            if (ends_group(&nodes[i], i + 1 - group)) {
                add_to_batch(&batch, nodes + group, i + 1 - group, &nodes[parents_end++]);
                group = i + 1;
            }
        }
        finish_batch(&batch);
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
