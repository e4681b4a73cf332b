/* Compares the pages in a simulated NATS with what its avatars' records name. It reads the bytes as
 * docs/cluster.md describes them, and shares no code with the daemon's reader of records. */
#ifndef ANIMA_TESTS_STORED_PAGES_H
#define ANIMA_TESTS_STORED_PAGES_H

#include "tests/support/memory_nats.h"

typedef struct {
    unsigned stored;  /* pages in the bucket */
    unsigned named;   /* those of them that a record names */
    unsigned missing; /* pages that a record names, and that are not there */
} page_counts;

page_counts count_pages(memory_nats *server);

#endif
