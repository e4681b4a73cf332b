/* How much of a Live2D model is read. docs/models.md lists these for users. */
#ifndef ANIMA_IMPORT_LIVE2D_LIMITS_H
#define ANIMA_IMPORT_LIVE2D_LIMITS_H

/* Limits for a whole model. Once one is passed, further files are skipped. */
enum {
    ANIMA_LIVE2D_MAX_REFERENCES = 16384, /* to files, listed or found */
    ANIMA_LIVE2D_MAX_TOTAL_BYTES = 256 << 20,
    ANIMA_LIVE2D_MAX_MEMORY = 256 << 20,
    ANIMA_LIVE2D_MAX_FAULTS = 200000, /* warnings, with their repeats */
};

/* Limits for one file. */
enum {
    ANIMA_LIVE2D_MAX_FILE_BYTES = 32 << 20,
    ANIMA_LIVE2D_MAX_ITEMS = 32768, /* in a list of curves, events, ids, entries or links */
    ANIMA_LIVE2D_MAX_NAME_BYTES = 1024,
    ANIMA_LIVE2D_MAX_CHAINS = 1024,
    ANIMA_LIVE2D_MAX_CHAIN_ITEMS = 256,     /* inputs, outputs or vertices of one chain */
    ANIMA_LIVE2D_MAX_PHYSICS_ITEMS = 16384, /* all of those, in all chains */
};

#endif
