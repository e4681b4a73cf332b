/* Random commands for an avatar of either fixture, chosen by name so that they suit any version. */
#ifndef ANIMA_TESTS_SUPPORT_RANDOM_COMMANDS_H
#define ANIMA_TESTS_SUPPORT_RANDOM_COMMANDS_H

#include "core/anima.h"

/* Gives the one command that `seed` stands for. It may well be refused. */
anima_status random_command_give(anima_avatar *avatar, uint64_t seed);

/* The seed of the command to give before this tick, or 0 for none. Commands come in bursts; each
 * ends by stopping whatever would move for ever, and is followed by a lull. */
uint64_t random_command_due(anima_random *random, anima_tick tick);

/* Ticks from the start of one burst to the next. */
enum { RANDOM_COMMAND_CYCLE = 500 };

#endif
