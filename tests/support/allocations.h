/* Counts allocations, and makes one of them fail. The program must be in the Makefile's
 * WATCHED_TESTS, so that the linker sends its calls here. For one thread. */
#ifndef ANIMA_TESTS_ALLOCATIONS_H
#define ANIMA_TESTS_ALLOCATIONS_H

#include <stdbool.h>
#include <stddef.h>

long allocations_made(void);
long allocations_live(void);

/* The sizes that have been asked for, added up. Those of strdup and strndup do not count. */
size_t allocations_bytes(void);

/* Fails the nth allocation from now, counting from 1, and with `lasting` all after it too.
 * Those of cJSON count. */
void allocations_fail(long nth, bool lasting);

/* Lets allocations succeed again, and returns whether any had failed. */
bool allocations_recover(void);

#endif
