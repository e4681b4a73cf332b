/* An avatar as the codec sees it: a description, and a row of numbers. */
#ifndef ANIMA_STREAMS_FIGURE_H
#define ANIMA_STREAMS_FIGURE_H

#include "core/anima.h"
#include "protocol/codec/description.h"

/* The description lives in the arena and borrows the avatar's names. False if memory runs out. */
bool anima_figure_describe(const anima_avatar *avatar, anima_arena *arena,
                           anima_description *description);

/* A hash of all that commands can change in the description while the model stays. */
uint64_t anima_figure_outline(const anima_avatar *avatar);

/* Fills a row, as the description lays it out, from the newest frame. */
void anima_figure_gather(const anima_avatar *avatar, float *row);

#endif
