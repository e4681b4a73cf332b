/* Fields that the methods of several features share. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_FIELDS_H
#define ANIMA_DAEMON_SERVICE_FEATURES_FIELDS_H

#include "daemon/service/document/feature.h"

#define ANIMA_LAYER_RANGE ANIMA_RANGE(0, ANIMA_LAYERS - 1)

/* clang-format off */
#define ANIMA_ENABLED_FIELD {"enabled", &anima_flag_type, "Whether the stage runs."}
#define ANIMA_TARGET_FIELD {"id", &anima_param_type, "The parameter to add to.", .required = true}
/* clang-format on */

/* Finds the parameters that a record's ANIMA_TARGET_FIELD stands for. Fails if `count` and those
 * together are more than `most`. */
anima_status anima_slots_of_record(anima_call *call, const anima_args *record, uint32_t count,
                                   uint32_t most, anima_slot_range *range);

/* Gives the call's `values` and then its `parts`, as one array that lasts for the call. */
anima_status anima_gather_values(anima_call *call, const anima_value **all, uint32_t *count);

#endif
