/* Finds a file whose name the disk spells otherwise than the model that refers to it. */
#ifndef ANIMA_CORE_IMPORT_SPELLINGS_H
#define ANIMA_CORE_IMPORT_SPELLINGS_H

#include "core/import/mojibake.h"

/* Replaces `name`, which has room for `size` bytes, with the name of the folder's entry that it
 * means. That is an entry in the other Unicode form, or else in another letter case, or else
 * garbled. The order of the entries never matters. Returns false if there is none. `pages` may be
 * NULL. */
bool anima_find_spelling(anima_code_pages *pages, const char *folder, char *name, size_t size);

#endif
