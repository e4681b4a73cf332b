/* A model's motion files, or its expression files: each read once, and given a name of its own. */
#ifndef ANIMA_CORE_IMPORT_LIVE2D_FILE_INDEX_H
#define ANIMA_CORE_IMPORT_LIVE2D_FILE_INDEX_H

#include "core/import/live2d/folder.h"

#define ANIMA_MOTION_ENDING ".motion3.json"
#define ANIMA_EXPRESSION_ENDING ".exp3.json"

typedef enum { ANIMA_MOTION_FILES, ANIMA_EXPRESSION_FILES } anima_file_index_kind;

typedef struct {
    int32_t index;           /* on its shelf; -1 for a file that could not be read */
    const char *file, *stem; /* in the model's arena */
    const char *name;        /* likewise; NULL until it has one */
    const char *fault;       /* likewise; "<file>: <cause>" if it could not be read, else NULL */
    const char *disk_name;   /* the file's, without its folder; it may be any bytes */
    union {
        anima_clip clip;
        anima_expression expression;
    };
} anima_indexed_file;

/* Start with the first two fields. */
typedef struct {
    anima_model_folder *folder;
    anima_file_index_kind kind;
    ANIMA_LIST(anima_indexed_file *) items;
    anima_names by_identity, by_name;
    anima_names by_base_name,
        by_disk_name; /* for anima_file_index_match; the first is in lower case */
} anima_file_index;

/* Reads the file unless it has been met before. `found` is the outcome of looking for it. A file
 * that is missing or broken is warned about and is no error: its item has a `fault`. */
anima_status anima_file_index_add(anima_file_index *files, const anima_model_file *file,
                                  anima_status found, anima_indexed_file **item);

/* Gives the item this name, without its ending, unless it has one or the name is taken.
 * Either way it answers to the name, with or without the ending, if nothing else does. */
anima_status anima_file_index_offer_name(anima_file_index *files, anima_indexed_file *item,
                                         const char *name);

/* A further name for the item. For one with a fault, whoever asks for that name is told of it. */
anima_status anima_file_index_alias(anima_file_index *files, const anima_indexed_file *item,
                                    const char *name);

/* Names the rest by stem, or by path where that is not theirs alone, and hands all to the model. */
anima_status anima_file_index_publish(anima_file_index *files);

/* The first item whose file has this name, in any folder and however the disk spells it; *item is
 * NULL if none was read. One whose name was garbled takes this one. Call after publishing. */
anima_status anima_file_index_match(anima_file_index *files, const char *file,
                                    const anima_indexed_file **item);

/* If no file of this name was read, makes `name` a further name for its fault. */
anima_status anima_file_index_alias_fault(anima_file_index *files, const char *file,
                                          const char *name);

void anima_file_index_free(anima_file_index *files);

#endif
