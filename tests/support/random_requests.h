/* Random requests for the avatar "a", which use the names of any model. Many are refused.
 * They borrow from both fixtures, which must be loaded. */
#ifndef ANIMA_TESTS_SUPPORT_RANDOM_REQUESTS_H
#define ANIMA_TESTS_SUPPORT_RANDOM_REQUESTS_H

#include "daemon/service/service.h"

typedef struct {
    const anima_model *model;
    anima_tick tick;       /* the coming one, for requests that are scheduled */
    const uint64_t *plays; /* ids to pick from, newest last */
    uint32_t play_count;
} request_setting;

/* Appends the request that `seed` stands for. */
void random_request_write(const request_setting *setting, uint64_t seed, anima_out *out);

/* Appends one filling of a form of the caller's own. random_requests.c gives the notation. */
void random_request_fill(const request_setting *setting, uint64_t seed, const char *form,
                         anima_out *out);

#endif
