/* Reads the pages that a record names from NATS, several at a time.
 *
 * `done` is called exactly once, perhaps before the call that starts the reading returns. Its error
 * is NULL on success, and ANIMA_BAD_FILE if the record is damaged. The record must last until then,
 * and nothing else may change it. */
#ifndef ANIMA_DAEMON_CLUSTER_STORAGE_PAGE_READER_H
#define ANIMA_DAEMON_CLUSTER_STORAGE_PAGE_READER_H

#include "daemon/cluster/nats/bucket.h"
#include "daemon/cluster/storage/record_format.h"

typedef void anima_pages_done(void *context, const anima_error *err);

/* Fills an empty record from its value, which is copied, and from all its pages. The caller seals
 * the segments once it has used their keys. */
void anima_pages_read_record(anima_bucket *bucket, anima_avatar_record *record, anima_cursor value,
                             anima_pages_done *done, void *context);

/* Fills the segments of a record whose body has been read, except for those of keys. */
void anima_pages_read_segments(anima_bucket *bucket, anima_avatar_record *record,
                               anima_pages_done *done, void *context);

#endif
