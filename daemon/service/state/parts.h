/* Parts: the pieces in which a large avatar is stored, so that a small change writes little.
 *
 * A part is a record that holds one large item or section of the avatar's document. In that
 * item's or section's place, the avatar's own record has the digest of the part's JSON, as a
 * string. The part's name is "<digest>/<avatar>", so a part never changes: a save puts the parts
 * that are new, and deletes those that are no longer referred to. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_PARTS_H
#define ANIMA_DAEMON_SERVICE_STATE_PARTS_H

#include "daemon/service/state/commit_queue.h"

/* The parts that the store has of one avatar, or will have once the queue is committed. */
typedef struct anima_part_list anima_part_list;

/* A zeroed index is empty. Most avatars have no list in it. */
typedef struct anima_part_index {
    anima_names by_avatar;
    uint64_t last_stamp; /* given to an unresolved item */
} anima_part_index;

void anima_part_index_free(anima_part_index *index);
bool anima_has_parts(const anima_part_index *index, const char *avatar);

/* Notes a part that the store has already. `name` is the part's name, or just its digest. */
anima_status anima_note_part(anima_part_index *index, const char *avatar, const char *name,
                             anima_error *err);

/* Forgets an avatar's parts, and leaves their records alone. */
void anima_forget_parts(anima_part_index *index, const char *avatar);

/* Whether a part's record has the JSON that its name promises. Any thread may call this. */
bool anima_part_is_intact(const anima_record *record);

/* Writes the name of the part that holds the item with this stamp. False if none is known to. */
bool anima_write_part_name(const anima_part_index *index, const char *avatar, uint64_t stamp,
                           anima_out *name);

/* Writing ------------------------------------------------------------------------------------- */

/* One pass over an avatar's document. Set the first four members. */
typedef struct {
    anima_part_index *index;
    anima_commit_queue *commits;
    const char *avatar;
    /* Stamped items are written until their parts hold this many bytes. The rest are left for
     * another pass, and this one is then `unfinished`. */
    size_t budget;

    size_t spent;   /* bytes of that budget */
    size_t written; /* bytes of all the parts that were written out, stamped or not */
    bool unfinished, out_of_memory;
    anima_part_list *list;
    uint32_t cursor; /* where in the list the next item's part probably is */
} anima_part_writer;

void anima_begin_parts(anima_part_writer *writer);

/* A stamp is a number other than 0 that changes whenever an item's JSON would. Returns whether the
 * item with this stamp must be written to `out`. If it has a part already, this writes the
 * reference instead. */
bool anima_part_is_wanted(anima_part_writer *writer, uint64_t stamp, anima_out *out);

/* The bytes of `out` from `start` on are one JSON value. If it is large, this makes it a part and
 * leaves the reference in its place. `stamp` is 0 if the value has none. */
void anima_cut_part(anima_part_writer *writer, uint64_t stamp, anima_out *out, size_t start);

/* Call once the record of a finished pass is queued. Deletes the parts that it does not use. */
anima_status anima_end_parts(anima_part_writer *writer, anima_error *err);

/* Reading ------------------------------------------------------------------------------------- */

/* Where an avatar's parts come from. Each part that is read is noted in the index. */
typedef struct anima_part_reader {
    anima_part_index *index;
    const char *avatar;
    anima_record_getter *get;
    void *context;
    size_t bytes; /* read so far */
} anima_part_reader;

/* These take a reference. The first parses its part into the arena, and the second copies the
 * part's JSON to `out`. They fail with ANIMA_BAD_FILE if the part is missing or damaged. */
anima_status anima_parse_part(anima_part_reader *reader, const cJSON *reference, anima_arena *arena,
                              const cJSON **json, anima_error *err);
anima_status anima_copy_part(anima_part_reader *reader, const cJSON *reference, anima_out *out,
                             anima_error *err);

#endif
