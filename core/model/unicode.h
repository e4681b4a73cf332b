/* Names that Unicode counts as equal. "ダ" is one character as most systems write it (composed, or
 * NFC) and two as macOS writes it in file names (decomposed, or NFD).
 *
 * This is not in core/base, so that the client library does without utf8proc. */
#ifndef ANIMA_MODEL_UNICODE_H
#define ANIMA_MODEL_UNICODE_H

#include "core/base/names.h"

/* These return `name` in one Unicode form, and the result may live in `room`. A name that is not
 * UTF-8, or is too long for the buffer, comes back unchanged. */
const char *anima_composed(const char *name, anima_name_room *room);
const char *anima_decomposed(const char *name, anima_name_room *room);
const char *anima_folded(const char *name, anima_name_room *room); /* composed, in lower case */

/* Whether two names are equal once both are composed. */
bool anima_same_name(const char *a, const char *b);
bool anima_same_name_in_any_case(const char *a, const char *b);

/* An empty name table that finds a name in either Unicode form. */
#define ANIMA_UNICODE_NAMES ((anima_names){.normalize = anima_composed})

#endif
