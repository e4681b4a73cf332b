/* Random commands of the kinds that a tracked avatar gets: drives, overlays and their layers. */
#ifndef ANIMA_TESTS_PERFORMER_H
#define ANIMA_TESTS_PERFORMER_H

#include "core/anima.h"

/* Gives one command, which `random` alone decides. A refusal fails the test. */
void performer_command(anima_avatar *avatar, anima_random random);

#endif
