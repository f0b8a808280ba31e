#include "tests/unit/pieces.h"

#include "tests/unit/unit.h"

static const uint64_t *assert_bits(const uint64_t *words, const bool *is_end, uint64_t length) {
    for (uint64_t k = 0; k < round_up(length, WORD_BITS); k++)
        if ((words[k / WORD_BITS] >> k % WORD_BITS & 1) != (k < length && is_end[k]))
            fail_msg("bit %zu of %zu is wrong", (size_t)k, (size_t)length);
    return words + bitmap_words(length);
}

static const uint64_t *assert_ends(const uint64_t *ends, const bool *is_end, uint64_t length,
                                   uint64_t start) {
    for (uint64_t k = 0; k < length; k++)
        if (is_end[k])
            assert_int_equal(*ends++, start + k + 1);
    return ends;
}

uint64_t assert_piece_holds(const struct piece *piece, enum cuts_form form, const bool *is_end) {
    const uint64_t *first_cut = piece_cuts(piece);
    const uint64_t *cuts = first_cut;
    uint64_t covered = 0;
    uint64_t total = 0;
    for (uint64_t i = 0; i < piece->items; i++) {
        uint64_t length = piece->payload[piece->items + i];
        uint64_t count = 0;
        for (uint64_t k = 0; k < length; k++)
            count += is_end[covered + k];
        assert_int_equal(piece->payload[i], count);
        if (piece->is_bitmap)
            cuts = assert_bits(cuts, is_end + covered, length);
        else if (form != CUTS_COUNT)
            cuts = assert_ends(cuts, is_end + covered, length, i ? 0 : piece->start);
        covered += length;
        total += count;
    }
    assert_int_equal(piece->count, total);
    assert_int_equal(piece->cuts_size, (size_t)(cuts - first_cut) * sizeof *cuts);
    assert_true(form == CUTS_ENDS || piece->is_bitmap == (form == CUTS_BITMAP));
    return covered;
}
