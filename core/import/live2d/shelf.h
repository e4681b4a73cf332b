/* A model's motion files, or its expression files: each read once, and given a name of its own. */
#ifndef ANIMA_IMPORT_LIVE2D_SHELF_H
#define ANIMA_IMPORT_LIVE2D_SHELF_H

#include "core/import/live2d/folder.h"

#define ANIMA_MOTION_ENDING ".motion3.json"
#define ANIMA_EXPRESSION_ENDING ".exp3.json"

typedef enum { ANIMA_MOTION_SHELF, ANIMA_EXPRESSION_SHELF } anima_shelf_kind;

typedef struct {
    int32_t index;           /* on its shelf; -1 for a file that could not be read */
    const char *file, *stem; /* in the model's arena */
    const char *name;        /* likewise; NULL until it has one */
    union {
        anima_clip clip;
        anima_expression expression;
    };
} anima_shelved;

/* Start with the first two fields. */
typedef struct {
    anima_model_folder *folder;
    anima_shelf_kind kind;
    ANIMA_LIST(anima_shelved *) items;
    anima_names by_identity, by_name, by_base_name;
} anima_shelf;

/* Reads the file unless it has been met before. *item is NULL if it is broken, which is warned
 * about and is no error. */
anima_status anima_shelf_add(anima_shelf *shelf, const anima_model_file *file,
                             anima_shelved **item);

/* Gives the item this name, without its ending, unless it has one or the name is taken.
 * Either way it answers to the name, with or without the ending, if nothing else does. */
anima_status anima_shelf_propose(anima_shelf *shelf, anima_shelved *item, const char *name);

/* A further name for the item. */
anima_status anima_shelf_alias(anima_shelf *shelf, const anima_shelved *item, const char *name);

/* Names the rest by stem, or by path where that is not theirs alone, and hands all to the model. */
anima_status anima_shelf_publish(anima_shelf *shelf);

/* The first item whose file has this name in any folder and letter case; *item is NULL if none. */
anima_status anima_shelf_match(anima_shelf *shelf, const char *file, const anima_shelved **item);

void anima_shelf_free(anima_shelf *shelf);

#endif
