/* Finds a file whose name the disk spells otherwise than the model that refers to it. */
#ifndef ANIMA_CORE_IMPORT_SPELLINGS_H
#define ANIMA_CORE_IMPORT_SPELLINGS_H

#include "core/import/mojibake.h"

/* Replaces `name`, which has `size` bytes of room, with that of the folder's entry that it means:
 * one in the other Unicode form, else in another letter case, else garbled. The order of the
 * entries decides nothing. False if there is none. `pages` may be NULL. */
bool anima_find_spelling(anima_code_pages *pages, const char *folder, char *name, size_t size);

#endif
