/* An interpolator holds the pose that the library's user sees for one description of an avatar. It
 * fills that pose by blending two rows, which are the numbers of two decoded frames. */
#ifndef ANIMA_CLIENTS_C_INTERPOLATOR_H
#define ANIMA_CLIENTS_C_INTERPOLATOR_H

#include "clients/c/anima_client.h"
#include "protocol/description.h"

typedef struct anima_interpolator anima_interpolator;

/* Copies the description, and gives the caller one reference. `layout` becomes the pose's member of
 * that name. Returns NULL when memory runs out. */
anima_interpolator *anima_interpolator_new(const anima_description *description, uint64_t layout);

/* Both allow NULL. The last release frees the interpolator. */
anima_interpolator *anima_interpolator_retain(anima_interpolator *interpolator);
void anima_interpolator_release(anima_interpolator *interpolator);

/* Whether the description equals the one that the interpolator was made from. */
bool anima_interpolator_matches(const anima_interpolator *interpolator,
                                const anima_description *description);

/* How many numbers are in a row. */
uint32_t anima_interpolator_width(const anima_interpolator *interpolator);

/* Returns the pose `share` of the way between two rows, where 0 <= share < 1. The pose is valid
 * until the next call. */
const anima_client_pose *anima_interpolator_pose(anima_interpolator *interpolator,
                                                 const float *from, const float *to, float share);

#endif
