/* Tells UTF-16 from UTF-8, and decodes its units. */
#ifndef ANIMA_BASE_UTF16_H
#define ANIMA_BASE_UTF16_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { ANIMA_UTF8, ANIMA_UTF16_LITTLE, ANIMA_UTF16_BIG } anima_text_encoding;

/* Judges by a text's first two bytes; pass a negative number for a byte that is absent. Our formats
 * start with an ASCII character, so a zero byte shows UTF-16 even without a byte-order mark. */
static inline anima_text_encoding anima_detect_encoding(int first, int second)
{
    if ((first == 0xFF && second == 0xFE) || (first > 0 && second == 0))
        return ANIMA_UTF16_LITTLE;
    if ((first == 0xFE && second == 0xFF) || (first == 0 && second > 0))
        return ANIMA_UTF16_BIG;
    return ANIMA_UTF8;
}

static inline uint32_t anima_utf16_unit(anima_text_encoding form, uint8_t first, uint8_t second)
{
    return form == ANIMA_UTF16_BIG ? first * 256U + second : second * 256U + first;
}

static inline bool anima_is_high_surrogate(uint32_t unit)
{
    return unit >= 0xD800 && unit < 0xDC00;
}

static inline bool anima_is_low_surrogate(uint32_t unit)
{
    return unit >= 0xDC00 && unit < 0xE000;
}

static inline uint32_t anima_join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

#endif
