/* One avatar's frames as CSV: tick, the parameters, part:<id> for each part, and model:opacity. */
#ifndef ANIMA_DAEMON_OFFLINE_CSV_H
#define ANIMA_DAEMON_OFFLINE_CSV_H

#include "core/anima.h"
#include "protocol/json_out.h"

/* Start from a zeroed writer. */
typedef struct {
    anima_out header;
    /* The world's revision when the header was last checked against its avatar. */
    uint64_t revision;
} anima_csv;

/* Adds the newest frame to `out`, after the header if this is the first. Fails if the world has
 * several avatars, or one that needs other columns. */
anima_status anima_csv_add_row(anima_csv *csv, const anima_world *world, anima_out *out,
                               anima_error *err);
void anima_csv_free(anima_csv *csv);

#endif
