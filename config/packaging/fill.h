/* The parts of the man pages and of the completions that come from the programs' own tables. */
#ifndef ANIMA_PACKAGING_FILL_H
#define ANIMA_PACKAGING_FILL_H

typedef struct {
    const char *line; /* of a template, with its line break */
    void (*print)(void);
} filling;

/* Each ends with a zeroed one. */
extern const filling man_fillings[], bash_fillings[];

#endif
