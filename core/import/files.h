/* Where importers get their bytes: the disk inside some folders, or a table in memory. */
#ifndef ANIMA_IMPORT_FILES_H
#define ANIMA_IMPORT_FILES_H

#include "core/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *path; /* relative, with forward slashes */
    const unsigned char *bytes;
    size_t size;
} anima_memory_file;

typedef struct {
    const char *const *roots; /* no file outside these folders is opened, even through a link */
    size_t root_count;
    const anima_memory_file *memory; /* if not NULL, these stand in for the disk */
    size_t memory_count;
    uint64_t *digest; /* if not NULL, the hash of each range that is read is added to it */
    struct anima_code_pages *code_pages; /* if not NULL, converters to reuse for each file */
} anima_files;

/* Finds the file that `reference` means, relative to the folder of the file `base`. It accepts
 * backslashes. It also accepts another letter case, the other Unicode form, or a name that an unzip
 * tool has garbled, and then sets *inexact. It fails with ANIMA_IO if there is no such file, or if
 * the file lies outside the roots.
 *
 * *path lives in `arena`. It is the folder part of `base`, then the reference tidied and spelled as
 * on the disk. No error message from this header's functions holds a path: the caller adds the name
 * that users know. */
anima_status anima_files_resolve(const anima_files *files, const char *base, const char *reference,
                                 anima_arena *arena, const char **path, bool *inexact,
                                 anima_error *err);

/* Whether there is anything to open at this path. It looks for no other spelling, which would cost
 * a reading of the whole folder for each optional file that is absent. */
bool anima_files_have(const anima_files *files, const char *path);

/* Whether something exists at this path on the disk and, with links followed, is in a root. */
bool anima_files_contain(const anima_files *files, const char *path);

/* Returns a key, in `arena`, that is equal for any two paths to one file, however its folders are
 * reached or its name is capitalised. NULL when memory runs out. */
const char *anima_files_identity(const anima_files *files, const char *path, anima_arena *arena);

/* An open regular file, for reading the parts of it that are needed. */
typedef struct {
    uint64_t size;
    int descriptor;             /* -1 for a file in memory */
    const unsigned char *bytes; /* NULL for a file on disk */
    uint64_t *digest;           /* as in anima_files */
} anima_file;

anima_status anima_file_open(const anima_files *files, const char *path, anima_file *file,
                             anima_error *err);

/* Fails unless the whole range lies in the file. */
anima_status anima_file_read(const anima_file *file, uint64_t offset, size_t size, void *into,
                             anima_error *err);
void anima_file_close(anima_file *file);

/* Fills err from an errno value, and returns its code: ANIMA_IO or ANIMA_NO_MEMORY. */
anima_status anima_fail_system(anima_error *err, int number);

#endif
