/* What the stages' `serialize` hooks share. For the runtime's own files. */
#ifndef ANIMA_CORE_RUNTIME_SERIALIZE_H
#define ANIMA_CORE_RUNTIME_SERIALIZE_H

#include "core/runtime/stage.h"

/* Raise it with any change to what a hook puts on the wire, or to what that means. */
enum { ANIMA_SERIAL_VERSION = 3 };

/* Stands by the code that wires a type, and stops the build when the type grows. */
#define ANIMA_ASSERT_SERIALIZED(type, bytes)                                                       \
    _Static_assert(sizeof(void *) != 8 || sizeof(type) == (bytes),                                 \
                   "make each member of " #type " travel, and raise ANIMA_SERIAL_VERSION")

/* Whether this wire is being read, and nothing has gone wrong: what it gave may then be used. */
static inline bool anima_archive_loaded(const anima_archive *archive)
{
    return archive->reading && archive->status == ANIMA_OK;
}

/* A text on the heap, which unless it is `optional` is never NULL. */
void anima_archive_own_text(anima_archive *archive, char **text, bool optional);

/* An array on the heap, as ANIMA_ARCHIVE_LIST. It is there even if it has no items. */
#define ANIMA_ARCHIVE_ARRAY(archive, items, count)                                                 \
    anima_archive_array((archive), (void *)&(items), &(count), sizeof *(items))
void anima_archive_array(anima_archive *archive, void *items_pointer, uint32_t *count, size_t size);

/* Slots or joints, each below `end`. */
void anima_archive_slots(anima_archive *archive, anima_slots *slots, uint32_t end);
void anima_archive_transition(anima_archive *archive, anima_transition *transition);

/* By name, once the avatar's definitions have travelled. Unless it is `optional`, never NULL. */
void anima_archive_playlist(anima_archive *archive, anima_avatar *avatar,
                            const anima_playlist **playlist, bool optional);

#endif
