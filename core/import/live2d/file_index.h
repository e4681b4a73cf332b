/* An index of a model's motion files, or of its expression files. Each file is read once, however
 * often the model refers to it, and gets a unique name. */
#ifndef ANIMA_CORE_IMPORT_LIVE2D_FILE_INDEX_H
#define ANIMA_CORE_IMPORT_LIVE2D_FILE_INDEX_H

#include "core/import/live2d/folder.h"

#define ANIMA_MOTION_ENDING ".motion3.json"
#define ANIMA_EXPRESSION_ENDING ".exp3.json"

typedef enum { ANIMA_MOTION_FILES, ANIMA_EXPRESSION_FILES } anima_file_index_kind;

typedef struct {
    int32_t index;           /* in `items`; -1 for a file that could not be read */
    const char *file, *stem; /* in the model's arena */
    const char *name;        /* in the model's arena; NULL until the file has a name */
    const char *fault;       /* in the model's arena: "<file>: <cause>", or NULL if it was read */
    const char *disk_name;   /* the file's name on the disk, which may be any bytes */
    union {
        anima_clip clip;
        anima_expression expression;
    };
} anima_indexed_file;

/* Set `folder` and `kind`, and zero the rest. */
typedef struct {
    anima_model_folder *folder;
    anima_file_index_kind kind;
    ANIMA_LIST(anima_indexed_file *) items;
    anima_names by_identity, by_name;
    anima_names by_base_name; /* in lower case; this and the next serve anima_file_index_match */
    anima_names by_disk_name;
} anima_file_index;

/* Reads the file, unless the index has it already. `found` is the status of the search for the
 * file. A missing or broken file is not an error: it gives a warning, and an item with a
 * `fault`. */
anima_status anima_file_index_add(anima_file_index *files, const anima_model_file *file,
                                  anima_status found, anima_indexed_file **item);

/* Gives the item this name, less its ending, unless the item has a name or the name is taken.
 * Either way the name becomes an alias of the item, with and without the ending. */
anima_status anima_file_index_offer_name(anima_file_index *files, anima_indexed_file *item,
                                         const char *name);

/* Adds an alias for the item. If the item has a fault, asking for the alias reports that fault. */
anima_status anima_file_index_alias(anima_file_index *files, const anima_indexed_file *item,
                                    const char *name);

/* Names the unnamed items by their stems, or by their paths where stems collide. Then puts every
 * item in the model's clips or expressions. */
anima_status anima_file_index_publish(anima_file_index *files);

/* Finds the first item whose file has this name, in any folder and however the disk spells it.
 * *item is NULL if no such file was read. An item whose name was garbled is renamed after `file`.
 * Call this after anima_file_index_publish. */
anima_status anima_file_index_match(anima_file_index *files, const char *file,
                                    const anima_indexed_file **item);

/* If the file of this name is broken or missing, makes asking for `name` report that fault. */
anima_status anima_file_index_alias_fault(anima_file_index *files, const char *file,
                                          const char *name);

void anima_file_index_free(anima_file_index *files);

#endif
