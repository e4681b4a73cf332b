/* Ogg: pages that carry the packets of Vorbis, Opus or FLAC (RFC 3533). Files may be chained. */
#include "daemon/audio/internal.h"

#include <inttypes.h>
#include <ogg/ogg.h>
#include <string.h>

enum {
    PAGE_HEADER_BYTES = 27,
    CHECKSUM_AT = 22,
    FULL_SEGMENT = 255, /* a shorter one ends its packet */
    MAX_PACKET_BYTES = 1 << 20,
    COMMENTS = 1, /* the place of the packet that holds a stream's tags, in each codec */
};

static bool starts_with(const anima_bytes *packet, const char *text, size_t least_size)
{
    return packet->count >= least_size && memcmp(packet->items, text, strlen(text)) == 0;
}

/* The first packet says which codec the stream has. */
static anima_status identify(anima_audio_parser *r, const anima_bytes *packet)
{
    enum { VORBIS_BYTES = 30, OPUS_BYTES = 19, FLAC_AT = 9, OPUS_RATE = 48000 };
    const unsigned char *bytes = packet->items;
    if (starts_with(packet, "\177FLAC", FLAC_AT + ANIMA_FLAC_HEADER_BYTES))
        return anima_begin_flac(r, bytes + FLAC_AT);
    if (starts_with(packet, "\1vorbis", VORBIS_BYTES)) {
        r->file.channels = bytes[11];
        r->file.rate = (uint32_t)anima_little_endian(bytes + 12, 4);
        ANIMA_TRY(anima_append_bytes(r, &r->setup, bytes, VORBIS_BYTES));
        return anima_begin_sound(r, ANIMA_VORBIS);
    }
    if (starts_with(packet, "OpusHead", OPUS_BYTES)) {
        r->file.channels = bytes[9];
        r->file.rate = OPUS_RATE;
        r->file.first = anima_little_endian(bytes + 10, 2);
        ANIMA_TRY(anima_append_bytes(r, &r->setup, bytes, packet->count));
        return anima_begin_sound(r, ANIMA_OPUS);
    }
    const char *name = starts_with(packet, "Speex", 5)        ? "Speex"
                       : starts_with(packet, "\200theora", 7) ? "Theora video"
                       : starts_with(packet, "fishead", 7)    ? "several streams"
                                                              : "an unknown codec";
    return anima_fail(r->err, ANIMA_BAD_FILE,
                      "the Ogg at byte %" PRIu64 " holds %s; it must be Vorbis, Opus or FLAC alone",
                      r->file.start, name);
}

static anima_status read_packet(anima_audio_parser *r, const anima_bytes *packet)
{
    enum { VORBIS_SETUP = 2 };
    uint32_t place = r->file.packets;
    r->file.packets += place <= VORBIS_SETUP;
    if (place == 0)
        return identify(r, packet);
    if (place == VORBIS_SETUP && r->meter.format == ANIMA_VORBIS)
        return anima_append_bytes(r, &r->setup, packet->items, packet->count);
    if (packet->count == 0 || (r->meter.format == ANIMA_FLAC && packet->items[0] != 0xFF))
        return ANIMA_OK; /* the comments, or further metadata */
    return anima_decode_packet(r, packet->items, packet->count);
}

/* With `headless`, the page starts in a packet whose first part was lost. */
static anima_status read_segments(anima_audio_parser *r, const ogg_page *page, bool headless)
{
    const unsigned char *body = page->body;
    for (long i = PAGE_HEADER_BYTES; i < page->header_len; body += page->header[i++]) {
        unsigned size = page->header[i];
        if (r->partial.count + size > MAX_PACKET_BYTES)
            return anima_fail(r->err, ANIMA_LIMIT, "an Ogg packet is past the limit of %d bytes",
                              MAX_PACKET_BYTES);
        if (!headless && r->file.packets != COMMENTS) /* which may hold a large picture */
            ANIMA_TRY(anima_append_bytes(r, &r->partial, body, size));
        if (size == FULL_SEGMENT)
            continue;
        if (!headless)
            ANIMA_TRY(read_packet(r, &r->partial));
        r->partial.count = 0;
        headless = false;
    }
    return ANIMA_OK;
}

static anima_status read_page(anima_audio_parser *r, const ogg_page *page, size_t size)
{
    anima_audio_file *file = &r->file;
    uint32_t serial = (uint32_t)ogg_page_serialno(page), number = (uint32_t)ogg_page_pageno(page);
    if (ogg_page_bos(page)) {
        ANIMA_TRY(anima_begin_file(r, ANIMA_IN_OGG));
        file->serial = serial;
        file->page = number;
        file->unfinished = true;
    }
    if (serial != file->serial || !file->unfinished)
        return anima_skip_junk(r, size);
    if (number != file->page) {
        ANIMA_TRY(anima_report_junk(r));
        ANIMA_TRY(anima_audio_warn(r, "the Ogg lacks pages before byte %" PRIu64, r->offset));
        r->partial.count = 0;
    }
    file->page = number + 1;
    /* The last page says where the sound ends within it. */
    if (ogg_page_eos(page) && (uint64_t)ogg_page_granulepos(page) > file->position)
        file->end = (uint64_t)ogg_page_granulepos(page);
    bool headless = ogg_page_continued(page) && r->partial.count == 0 && file->packets != COMMENTS;
    ANIMA_TRY(read_segments(r, page, headless));
    anima_consume(r, size);
    if (!ogg_page_eos(page))
        return ANIMA_OK;
    file->unfinished = r->partial.count > 0;
    return anima_end_file(r);
}

/* A page may hold seconds of sound, so the segments that did come are read, though unchecked. */
static anima_status read_cut_page(anima_audio_parser *r, ogg_page *page)
{
    enum { FLAGS_AT = 5, IS_LAST = 4 };
    page->header[FLAGS_AT] &= (unsigned char)~IS_LAST;
    return read_page(r, page, r->left);
}

anima_status anima_read_ogg(anima_audio_parser *r)
{
    if (!anima_have(r, PAGE_HEADER_BYTES))
        return ANIMA_OK;
    if (memcmp(r->at, "OggS", sizeof "OggS") != 0) /* the NUL is the version */
        return anima_match_file(r->at, r->left, NULL) == ANIMA_MATCH ? anima_end_file(r)
                                                                     : anima_skip_junk(r, 1);
    size_t header_size = PAGE_HEADER_BYTES + (size_t)r->at[PAGE_HEADER_BYTES - 1];
    if (!anima_have(r, header_size))
        return ANIMA_OK;
    unsigned char header[PAGE_HEADER_BYTES + UINT8_MAX];
    memcpy(header, r->at, header_size);
    ogg_page page = {header, PAGE_HEADER_BYTES, (unsigned char *)r->at + header_size};
    size_t size = header_size;
    for (; (size_t)page.header_len < header_size; page.header_len++) {
        if (!anima_have(r, size + header[page.header_len]))
            return r->last ? read_cut_page(r, &page) : ANIMA_OK;
        size += header[page.header_len];
    }
    page.body_len = (long)(size - header_size);
    ogg_page_checksum_set(&page);
    if (memcmp(header + CHECKSUM_AT, r->at + CHECKSUM_AT, 4) != 0)
        return anima_skip_junk(r, size);
    return read_page(r, &page, size);
}
