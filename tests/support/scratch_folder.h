/* A temporary folder that is the working directory for the length of one cmocka test. */
#ifndef ANIMA_TESTS_SCRATCH_FOLDER_H
#define ANIMA_TESTS_SCRATCH_FOLDER_H

#include <stddef.h>

int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* These make the folders on the way, and fail the test if they cannot. */
void scratch_write(const char *path, const void *bytes, size_t size);
void scratch_link(const char *path, const char *target);

/* Writes each ' as ", so that JSON reads well in C. */
void scratch_json(const char *path, const char *text);

/* Fails the test unless `text` has `part` in it. */
void assert_says(const char *text, const char *part);

#endif
