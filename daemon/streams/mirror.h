/* Another node's avatar, as streams see it. The files in remote/ keep it up to date. */
#ifndef ANIMA_DAEMON_STREAMS_MIRROR_H
#define ANIMA_DAEMON_STREAMS_MIRROR_H

#include "daemon/streams/backlog.h"
#include "protocol/description.h"

typedef struct {
    anima_notice *described; /* the description, encoded; NULL while there is none */
    anima_description description;
    bool posed;    /* what follows is a frame of the avatar */
    float *values; /* a row, with the very bits that the owner has */
    anima_tick tick;
    uint64_t revision;
} anima_mirror;

#endif
