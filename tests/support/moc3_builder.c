#include "tests/support/moc3_builder.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

size_t moc3_slot_at(unsigned slot)
{
    return 64 + 4 * (size_t)slot;
}

size_t moc3_array_at(const moc3_file *moc, unsigned slot)
{
    return moc->bytes[moc3_slot_at(slot)] + 256U * moc->bytes[moc3_slot_at(slot) + 1];
}

void moc3_put_word(moc3_file *moc, size_t at, uint32_t word)
{
    for (size_t i = 0; i < 4; i++)
        moc->bytes[at + i] = (unsigned char)(word >> 8 * i);
}

void moc3_put_float(moc3_file *moc, size_t at, float number)
{
    uint32_t word;
    memcpy(&word, &number, sizeof word);
    moc3_put_word(moc, at, word);
}

static size_t add_array(moc3_file *moc, unsigned slot, size_t bytes)
{
    moc3_put_word(moc, moc3_slot_at(slot), (uint32_t)moc->size);
    moc->size += bytes;
    return moc->size - bytes;
}

moc3_file moc3_build(const anima_param *params, uint32_t param_count, const anima_part *parts,
                     uint32_t part_count)
{
    assert(param_count <= MOC3_MOST_IDS && part_count <= MOC3_MOST_IDS);
    moc3_file moc = {.bytes = "MOC3\3", .size = moc3_slot_at(55)};
    size_t counts = add_array(&moc, 0, 24);
    moc3_put_word(&moc, counts, part_count);
    moc3_put_word(&moc, counts + 20, param_count);

    size_t ids = add_array(&moc, 3, 64 * part_count), visible = add_array(&moc, 7, 4 * part_count);
    for (size_t i = 0; i < part_count; i++) {
        snprintf((char *)moc.bytes + ids + 64 * i, 64, "%s", parts[i].id);
        moc3_put_word(&moc, visible + 4 * i, parts[i].initial > 0);
    }

    ids = add_array(&moc, 50, 64 * param_count);
    for (unsigned slot = 51; slot <= 54; slot++)
        add_array(&moc, slot, 4 * param_count);
    for (size_t i = 0; i < param_count; i++) {
        snprintf((char *)moc.bytes + ids + 64 * i, 64, "%s", params[i].id);
        moc3_put_float(&moc, moc3_array_at(&moc, 51) + 4 * i, params[i].max);
        moc3_put_float(&moc, moc3_array_at(&moc, 52) + 4 * i, params[i].min);
        moc3_put_float(&moc, moc3_array_at(&moc, 53) + 4 * i, params[i].initial);
        moc3_put_word(&moc, moc3_array_at(&moc, 54) + 4 * i, params[i].repeats);
    }
    return moc;
}
