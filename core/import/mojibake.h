/* Mojibake: file names that unzip tools have garbled. A zip from Japan, China or Korea often holds
 * its names in an old code page without saying which, so a tool keeps the raw bytes or reads them
 * in another code page. */
#ifndef ANIMA_IMPORT_MOJIBAKE_H
#define ANIMA_IMPORT_MOJIBAKE_H

#include <iconv.h>
#include <stdbool.h>
#include <stddef.h>

enum { ANIMA_CODE_PAGES = 12 };

/* A cache of iconv converters, opened as needed. Start it zeroed, and use it on one thread at a
 * time. */
typedef struct anima_code_pages {
    struct anima_converter {
        iconv_t handle;
        bool tried, usable;
    } encoders[ANIMA_CODE_PAGES], decoders[ANIMA_CODE_PAGES];
} anima_code_pages;

void anima_code_pages_close(anima_code_pages *pages);

/* One way to garble a name: a pair of the encoding that it was written in and the encoding that it
 * was read in. They are numbered from 1 to ANIMA_MISREADINGS, likeliest first; 0 means none. */
typedef unsigned anima_misreading;
enum { ANIMA_MISREADINGS = 91 };

/* False for a name that no misreading could have made. */
bool anima_may_be_garbled(const char *name);

/* These apply a misreading to a name, and undo it. Each returns false if the conversion is
 * impossible, needs more than `size` bytes, or changes nothing. */
bool anima_garble(anima_code_pages *pages, anima_misreading way, const char *name, char *garbled,
                  size_t size);
bool anima_ungarble(anima_code_pages *pages, anima_misreading way, const char *garbled, char *name,
                    size_t size);

/* Whether the misreading turns `name` into `garbled`, in any letter case and Unicode form. */
bool anima_garbles_into(anima_code_pages *pages, anima_misreading way, const char *name,
                        const char *garbled);

/* The first misreading for which anima_garbles_into is true, or 0. */
anima_misreading anima_find_misreading(anima_code_pages *pages, const char *name,
                                       const char *garbled);

/* As anima_ungarble, for a name that is not known to be garbled. It refuses the misreadings that
 * could also be "undone" on most correct names. */
bool anima_guess_ungarbled(anima_code_pages *pages, anima_misreading way, const char *garbled,
                           char *name, size_t size);

/* Replaces `name`, which has room for `size` bytes, with the name of the folder's entry that it
 * means. That is an entry in the other Unicode form, or else in another letter case, or else
 * garbled. The order of the entries never matters. Returns false if there is none. `pages` may be
 * NULL. spellings.c defines it. */
bool anima_find_spelling(anima_code_pages *pages, const char *folder, char *name, size_t size);

#endif
