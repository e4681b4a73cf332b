/* An avatar as one description has it: the pose that users see, and how to fill that from rows. */
#ifndef ANIMA_CLIENTS_C_INTERPOLATOR_H
#define ANIMA_CLIENTS_C_INTERPOLATOR_H

#include "clients/c/anima_client.h"
#include "protocol/description.h"

typedef struct anima_interpolator anima_interpolator;

/* Copies the description. The caller is its one holder. NULL when memory runs out. */
anima_interpolator *anima_interpolator_new(const anima_description *description, uint64_t layout);

/* Both take NULL. The last release frees it. */
anima_interpolator *anima_interpolator_retain(anima_interpolator *interpolator);
void anima_interpolator_release(anima_interpolator *interpolator);

/* Whether the description says just what the interpolator's own did. */
bool anima_interpolator_matches(const anima_interpolator *interpolator,
                                const anima_description *description);

/* How many numbers are in a row. */
uint32_t anima_interpolator_width(const anima_interpolator *interpolator);

/* The pose `share` of the way between two rows, from 0 to below 1. It lasts until the next call. */
const anima_client_pose *anima_interpolator_pose(anima_interpolator *interpolator,
                                                 const float *from, const float *to, float share);

#endif
