/* Writes and reads an avatar's document, and looks after its unresolved items, by way of the
 * features' descriptors. feature.h explains the terms. */
#ifndef ANIMA_DAEMON_SERVICE_DOCUMENT_DOCUMENT_H
#define ANIMA_DAEMON_SERVICE_DOCUMENT_DOCUMENT_H

#include "daemon/service/document/registry.h"
#include "daemon/service/state/parts.h"

/* Writing (export.c) -------------------------------------------------------------------------- */

/* Writes the avatar's document as the member `key`. */
void anima_write_document(const anima_modules *modules, const anima_avatar *avatar, const char *key,
                          anima_out *out);

/* The same, unless `out` would then be longer than `most_bytes`. It then returns false as soon as
 * it can tell, and leaves part of the document in `out`. */
bool anima_write_small_document(const anima_modules *modules, const anima_avatar *avatar,
                                const char *key, size_t most_bytes, anima_out *out);

/* The same, with references to parts in the place of large items and sections. */
void anima_write_split_document(const anima_modules *modules, const anima_avatar *avatar,
                                const char *key, anima_part_writer *parts, anima_out *out);

/* The same, with only what a reload may take away: no unresolved items, and no section that is
 * `model_free`. */
void anima_write_losable_document(const anima_modules *modules, const anima_avatar *avatar,
                                  const char *key, anima_out *out);

/* Writes a stored record's array of the ids of the document's plays, with unresolved plays last. */
void anima_write_play_ids(const anima_modules *modules, const anima_avatar *avatar, anima_out *out);

/* Writes every feature's members of an `avatar.get` result. */
void anima_inspect_features(anima_call *call);

/* Reading (import.c) -------------------------------------------------------------------------- */

/* Checks a document's members other than sections, and fills in all of `spawn` but its name. */
anima_status anima_read_document_head(anima_call *call, const cJSON *document, anima_spawn *spawn);

/* Applies the whole document to the call's avatar, which must be a draft. */
anima_status anima_read_document(anima_importer *importer, const cJSON *document);
void anima_importer_free(anima_importer *importer);

/* Split documents (join.c) -------------------------------------------------------------------- */

/* Puts the sections that are parts back into a split document, whose tree lives in the arena. The
 * items that are parts stay references, which an import reads one at a time from call->parts. */
anima_status anima_join_sections(anima_part_reader *parts, cJSON *document, anima_arena *arena,
                                 anima_error *err);

/* Writes the whole of a document whose sections have been joined, as the member `key`. */
anima_status anima_write_joined(anima_part_reader *parts, const cJSON *document, const char *key,
                                anima_out *out, anima_error *err);

/* Commands (supersede.c) ---------------------------------------------------------------------- */

/* Resolves a call's arguments, which may name unresolved items where a feature allows that. */
anima_status anima_resolve_with_unresolved(anima_call *call);

/* Runs a resolved call, and also applies its effect to the avatar's unresolved items. For example,
 * a command that stops a motion ends an unresolved play too. */
anima_status anima_run_with_unresolved(anima_call *call);

/* Whether a call may change an unresolved item, and so changes lasting state. */
bool anima_reaches_unresolved(const anima_call *call);

/* Reloads and moves (reload.c) ---------------------------------------------------------------- */

/* These are for an avatar that has arrived from another node with its live state. The first takes
 * the unresolved items from the avatar's record. The second applies the items that this node's
 * models can resolve. */
anima_status anima_inherit_unresolved(const anima_modules *modules, const char *name,
                                      const char *record, anima_error *err);
void anima_reconcile_avatar(const anima_modules *modules, const char *name);

#endif
