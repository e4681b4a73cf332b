/* Random commands for an avatar of either fixture, chosen by name so that they suit any edition. */
#ifndef ANIMA_TESTS_SUPPORT_RANDOM_COMMANDS_H
#define ANIMA_TESTS_SUPPORT_RANDOM_COMMANDS_H

#include "core/anima.h"

/* Gives the one command that `seed` stands for. It may well be refused. */
anima_status whim_give(anima_avatar *avatar, uint64_t seed);

/* The seed of the command to give before this tick, or 0 for none. Commands come in bursts; each
 * ends by stopping whatever would move for ever, and is followed by a lull. */
uint64_t whim_due(anima_random *random, anima_tick tick);

/* Ticks from the start of one burst to the next. */
enum { WHIM_CYCLE = 500 };

#endif
