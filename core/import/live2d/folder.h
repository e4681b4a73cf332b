/* The files around a .model3.json, opened within the limits for one model. */
#ifndef ANIMA_IMPORT_LIVE2D_FOLDER_H
#define ANIMA_IMPORT_LIVE2D_FOLDER_H

#include "core/import/files.h"
#include "core/import/live2d/parser.h"
#include "core/import/mojibake.h"

typedef struct {
    const anima_files *files;
    const char *main_path;
    anima_parser main;   /* the parser of the .model3.json */
    anima_arena scratch; /* lasts until the model is loaded */
    uint32_t references;
    uint64_t bytes_read;
    /* How the names on the disk were garbled; 0 until a reference shows it. */
    anima_misreading misreading;
} anima_model_folder;

typedef struct {
    const char *path;
    anima_parser in; /* its `file` is the correct name, even if the disk's is garbled */
} anima_model_file;

/* Finds a file that the model refers to. `file->in` can give warnings even after a failure. */
anima_status anima_folder_find(anima_model_folder *folder, const char *reference,
                               anima_model_file *file);

/* As anima_folder_find, for a file that a search found. `below` is its path below the folder. */
anima_status anima_folder_use_found(anima_model_folder *folder, const char *below,
                                    anima_model_file *file);

/* Adds a file that only a renderer reads to the model's assets, if it exists. `reference` may be
 * NULL. */
anima_status anima_folder_add_asset(anima_model_folder *folder, const char *reference);

/* Parses a file, which must hold an object. Free *document with cJSON_Delete, whatever the
 * outcome. */
anima_status anima_folder_parse(anima_model_folder *folder, const char *path, cJSON **document);

/* Turns a failure to read a file into a warning that the file was skipped: see
 * anima_parser_recover. */
anima_status anima_folder_skip_bad(const anima_model_file *file, anima_status outcome);

#endif
