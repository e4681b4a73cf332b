/* Helpers for the stages' `serialize` hooks, which move an avatar between worlds bit for bit. */
#ifndef ANIMA_CORE_RUNTIME_SERIALIZE_H
#define ANIMA_CORE_RUNTIME_SERIALIZE_H

#include "core/runtime/stage.h"

/* Raise this with any change to what a hook writes, or to what that means. */
enum { ANIMA_SERIAL_VERSION = 4 };

/* Put this beside the code that serializes a type. It stops the build when the type's size
 * changes. */
#define ANIMA_ASSERT_SERIALIZED(type, bytes)                                                       \
    _Static_assert(sizeof(void *) != 8 || sizeof(type) == (bytes),                                 \
                   "keep each member of " #type " serialized, and raise ANIMA_SERIAL_VERSION")

/* Whether the archive is being read and has not failed, so that the values it gave may be used. */
static inline bool anima_archive_loaded(const anima_archive *archive)
{
    return archive->reading && archive->status == ANIMA_OK;
}

/* Serializes a string that the avatar owns on the heap. It may be NULL only if it is `optional`. */
void anima_archive_own_text(anima_archive *archive, char **text, bool optional);

/* As ANIMA_ARCHIVE_LIST, for an array on the heap. Reading allocates it even if it has no items. */
#define ANIMA_ARCHIVE_ARRAY(archive, items, count)                                                 \
    anima_archive_array((archive), (void *)&(items), &(count), sizeof *(items))
void anima_archive_array(anima_archive *archive, void *items_pointer, uint32_t *count, size_t size);

/* Serializes a list of slots or joints, each of which must be below `end`. */
void anima_archive_slots(anima_archive *archive, anima_slots *slots, uint32_t end);
void anima_archive_transition(anima_archive *archive, anima_transition *transition);

/* Serializes a playlist by name, so call it after the avatar's definitions have been serialized.
 * The playlist may be NULL only if it is `optional`. */
void anima_archive_playlist(anima_archive *archive, anima_avatar *avatar,
                            const anima_playlist **playlist, bool optional);

#endif
