/* What the stages' `travel` hooks share. For the runtime's own files. */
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
static inline bool anima_archive_loaded(const anima_archive *wire)
{
    return wire->reading && wire->status == ANIMA_OK;
}

/* A text on the heap, which unless it is `optional` is never NULL. */
void anima_archive_own_text(anima_archive *wire, char **text, bool optional);

/* An array on the heap, as ANIMA_ARCHIVE_LIST. It is there even if it has no items. */
#define ANIMA_ARCHIVE_ARRAY(wire, items, count)                                                    \
    anima_archive_array((wire), (void *)&(items), &(count), sizeof *(items))
void anima_archive_array(anima_archive *wire, void *items_pointer, uint32_t *count, size_t size);

/* Slots or joints, each below `end`. */
void anima_archive_slots(anima_archive *wire, anima_slots *slots, uint32_t end);
void anima_archive_transition(anima_archive *wire, anima_transition *transition);

/* By name, once the avatar's definitions have travelled. Unless it is `optional`, never NULL. */
void anima_archive_playlist(anima_archive *wire, anima_avatar *avatar,
                            const anima_playlist **playlist, bool optional);

/* The parts of hooks that lie in other files than their stages. */
void anima_definitions_serialize(anima_archive *wire, anima_avatar *avatar);
void anima_blends_serialize(anima_archive *wire, anima_avatar *avatar);
void anima_layers_serialize(anima_archive *wire, anima_avatar *avatar);
void anima_plays_serialize(anima_archive *wire, anima_avatar *avatar);
void anima_drives_serialize(anima_archive *wire, anima_avatar *avatar);
void anima_expressions_serialize(anima_archive *wire, anima_avatar *avatar);
void anima_speech_serialize(anima_archive *wire, anima_avatar *avatar);

/* Once the avatar's plays and added channels have travelled. */
void anima_trigger_serialize(anima_archive *wire, const anima_avatar *avatar,
                             anima_trigger *trigger);

#endif
