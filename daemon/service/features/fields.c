/* Reads the fields that several features share. */
#include "daemon/service/features/fields.h"

#include <string.h>

anima_status anima_slots_of_record(anima_call *call, const anima_args *record, uint32_t count,
                                   uint32_t most, anima_slot_range *range)
{
    const char *id = anima_text(record, "id");
    *range = anima_model_params(call->avatar->model, id);
    if (range->count > most - count)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "with \"%s\", the ids stand for more parameters than the limit of %u", id,
                          most);
    return ANIMA_OK;
}

anima_status anima_gather_values(anima_call *call, const anima_value **all, uint32_t *count)
{
    const anima_arg *values = anima_arg_at(&call->args, "values");
    const anima_arg *parts = anima_arg_at(&call->args, "parts");
    *count = values->count + parts->count;
    *all = values->count > 0 ? values->values : parts->values;
    if (values->count == 0 || parts->count == 0)
        return ANIMA_OK;
    anima_value *both = ANIMA_NEW(call->arena, anima_value, *count);
    if (!both)
        return anima_no_memory(call->err);
    memcpy(both, values->values, values->count * sizeof *both);
    memcpy(both + values->count, parts->values, parts->count * sizeof *both);
    *all = both;
    return ANIMA_OK;
}
