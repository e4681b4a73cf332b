/* Tests write JSON with single quotes, which need no escaping in C. */
#ifndef ANIMA_TESTS_SUPPORT_QUOTES_H
#define ANIMA_TESTS_SUPPORT_QUOTES_H

#include <string.h>

/* Turns each single quote into a double quote, in place, and returns the text. */
static inline char *double_the_quotes(char *text)
{
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return text;
}

#endif
