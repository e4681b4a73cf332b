/* The bytes of an avatar's record, which docs/cluster.md describes.
 *
 * A record's value is a head and a body. The head has the version, and names the overflow pages,
 * which hold the start of a body that is larger than one message. The body names the segments, and
 * holds the entries that are in none. Version 1 is read too: its only segments are those of keys,
 * and its head names them. */
#ifndef ANIMA_DAEMON_CLUSTER_STORAGE_RECORD_FORMAT_H
#define ANIMA_DAEMON_CLUSTER_STORAGE_RECORD_FORMAT_H

#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/storage/avatar_record.h"

enum { ANIMA_AVATAR_RECORD_VERSION = 2 };

size_t anima_record_most_head_bytes(const anima_avatar_record *record);
void anima_record_write_head(const anima_avatar_record *record, anima_out *out);
void anima_record_write_body(const anima_avatar_record *record, anima_out *out);
void anima_record_write_segment(const anima_record_segment *segment, anima_out *out);

/* Writes the whole value of a record that holds nothing. */
void anima_record_write_empty(anima_out *out);

/* These fill an empty record, in this order. Reading the head leaves `value` at the rest of the
 * body, and gives the version that the body must be read by. */
anima_status anima_record_read_head(anima_avatar_record *record, anima_cursor *value,
                                    unsigned *version, anima_error *err);
anima_status anima_record_read_body(anima_avatar_record *record, anima_cursor body,
                                    unsigned version, anima_error *err);
anima_status anima_record_read_segment(anima_avatar_record *record, anima_record_segment *segment,
                                       anima_cursor bytes, anima_error *err);

#endif
