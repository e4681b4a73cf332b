/* Small JSON writers that results and documents share. */
#include "daemon/service/document/writers.h"

#include "protocol/frame.h"

#include <stdlib.h>
#include <string.h>

anima_out *anima_lazy_open(anima_lazy_array *array)
{
    if (!array->open)
        anima_out_array(array->out, array->key);
    array->open = true;
    return array->out;
}

void anima_lazy_close(const anima_lazy_array *array)
{
    if (array->open)
        anima_out_end_array(array->out);
}

void anima_write_warning(anima_out *out, const char *warning)
{
    if (warning)
        anima_write_sorted(out, "warnings", &warning, 1);
}

void anima_write_ids(anima_out *out, const char *key, const anima_model *model, anima_slots slots)
{
    anima_out_array(out, key);
    for (uint32_t i = 0; i < slots.count; i++)
        anima_out_text(out, NULL, anima_slot_id(model, slots.slots[i]));
    anima_out_end_array(out);
}

size_t anima_write_sorted(anima_out *out, const char *key, const char **names, size_t count)
{
    size_t distinct = 0;
    qsort(names, count, sizeof *names, anima_compare_texts);
    anima_out_array(out, key);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(names[i], names[i - 1]) != 0) {
            anima_out_text(out, NULL, names[i]);
            distinct++;
        }
    }
    anima_out_end_array(out);
    return distinct;
}
