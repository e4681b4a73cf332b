/* Makes .moc3 files that have ids and ranges but no meshes. */
#ifndef ANIMA_TESTS_MOC3_BUILDER_H
#define ANIMA_TESTS_MOC3_BUILDER_H

#include "core/model/model.h"

enum { MOC3_MOST_IDS = 8 }; /* of parameters, and of parts */

typedef struct {
    unsigned char bytes[2048];
    size_t size;
} moc3_file;

moc3_file moc3_build(const anima_param *params, uint32_t param_count, const anima_part *parts,
                     uint32_t part_count);

/* Where a slot of the section table lies, and where its array does. */
size_t moc3_slot_at(unsigned slot);
size_t moc3_array_at(const moc3_file *moc, unsigned slot);

void moc3_put_word(moc3_file *moc, size_t at, uint32_t word);
void moc3_put_float(moc3_file *moc, size_t at, float number);

#endif
