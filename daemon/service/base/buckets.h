/* Finds what belongs to a connection without a scan of everything, and without allocating: keep an
 * array of lists, and put each thing in the list that its connection's number picks. Connections
 * are numbered in order, so few share a list. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_BUCKETS_H
#define ANIMA_DAEMON_SERVICE_BASE_BUCKETS_H

#include <sys/queue.h>

enum { ANIMA_BUCKET_COUNT = 1024 };

/* Declares the array, whose items are `struct type` with a LIST_ENTRY. Zeroed, it is empty. */
#define ANIMA_BUCKETS(name, type) LIST_HEAD(, type)(name)[ANIMA_BUCKET_COUNT]

/* The list that holds the things of this connection, and perhaps of others. */
#define ANIMA_BUCKET(buckets, connection) (&(buckets)[(connection) % ANIMA_BUCKET_COUNT])

#endif
