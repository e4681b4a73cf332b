/* The files around a .model3.json, opened within the limits for one model. */
#ifndef ANIMA_IMPORT_LIVE2D_FOLDER_H
#define ANIMA_IMPORT_LIVE2D_FOLDER_H

#include "core/import/files.h"
#include "core/import/live2d/parser.h"
#include "core/import/mojibake.h"

typedef struct {
    const anima_files *files;
    const char *main_path;
    anima_parser main;   /* of the .model3.json */
    anima_arena scratch; /* lasts until the model is loaded */
    uint32_t references;
    uint64_t bytes_read;
    anima_misreading
        misreading; /* that garbled the names on the disk; 0 until a reference shows it */
} anima_model_folder;

typedef struct {
    const char *path;
    anima_parser in; /* its `file` is the sound name, where that of the disk is garbled */
} anima_model_file;

/* Finds the file that the model refers to. `file->in` is fit for warnings even on failure. */
anima_status anima_folder_find(anima_model_folder *folder, const char *reference,
                               anima_model_file *file);

/* Likewise for a file that a search found, by its path below the folder. */
anima_status anima_folder_use_found(anima_model_folder *folder, const char *below,
                                    anima_model_file *file);

/* Adds a file that only a renderer reads to the model's assets, if it is there. May be NULL. */
anima_status anima_folder_add_asset(anima_model_folder *folder, const char *reference);

/* Parses a file, which must hold an object. Free *document with cJSON_Delete, whatever comes. */
anima_status anima_folder_parse(anima_model_folder *folder, const char *path, cJSON **document);

/* Settles the outcome of reading a whole file: a fault costs that file alone. */
anima_status anima_folder_skip_bad(const anima_model_file *file, anima_status outcome);

#endif
