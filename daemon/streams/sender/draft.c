#include "daemon/streams/sender/draft.h"

#include <stdlib.h>

void anima_draft_begin(anima_draft *draft, bool binary, anima_backlog_span gone)
{
    draft->binary = binary;
    draft->failed = false;
    draft->poses.count = 0;
    anima_encoder_clear(&draft->encoder);
    anima_out_clear(&draft->encodings);
    anima_out_clear(&draft->gone);
    anima_out_clear(&draft->held);
    for (uint32_t i = 0; i < gone.count; i++) {
        if (binary)
            anima_encode_gone(&draft->encoder, gone.items[i].number);
        else
            anima_out_text(&draft->gone, NULL, gone.items[i].blob->text);
    }
}

void anima_draft_free(anima_draft *draft)
{
    anima_encoder_free(&draft->encoder);
    free(draft->poses.items);
    anima_out_free(&draft->encodings);
    anima_out_free(&draft->gone);
    anima_out_free(&draft->held);
    anima_out_free(&draft->event);
}

static void append(anima_out *out, const anima_out *more)
{
    out->failed |= more->failed;
    if (more->size > 0)
        anima_out_raw(out, more->bytes, more->size);
}

void anima_draft_add_pose(anima_draft *draft, const char *avatar, anima_draft_pose pose,
                          const anima_out *encoding)
{
    if (!draft->binary && draft->poses.count > 0)
        anima_out_byte(&draft->encodings, ',');
    if (!draft->binary && pose.held >= 0)
        anima_out_integer(&draft->held, avatar, pose.held);
    append(&draft->encodings, encoding);
    pose.size = encoding->size;
    draft->failed |= !ANIMA_APPEND(&draft->poses, pose);
}

static void write_event(const anima_backlog_entry *event, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_integer(out, "number", (int64_t)event->number);
    anima_out_raw(out, ",", 1);
    anima_out_raw(out, event->blob->text + 1, event->blob->size - 1);
}

static void finish_json(const anima_draft *draft, const anima_message_head *head,
                        anima_backlog_span events, anima_out *out)
{
    anima_out_object(out, "result");
    anima_out_integer(out, "seq", (int64_t)head->seq);
    anima_out_integer(out, "base", (int64_t)head->base);
    anima_out_integer(out, "tick", head->tick);
    anima_out_integer(out, "epoch", (int64_t)head->epoch);
    if (draft->gone.size > 0) {
        anima_out_array(out, "gone");
        append(out, &draft->gone);
        anima_out_end_array(out);
    }
    anima_out_array(out, "frames");
    append(out, &draft->encodings);
    anima_out_end_array(out);
    if (draft->held.size > 0) {
        anima_out_object(out, "held");
        append(out, &draft->held);
        anima_out_end_object(out);
    }
    anima_out_array(out, "events");
    for (uint32_t i = 0; i < events.count; i++)
        write_event(&events.items[i], out);
    anima_out_end_array(out);
    anima_out_end_object(out);
    anima_out_end_object(out);
}

static void finish_binary(anima_draft *draft, const anima_message_head *head,
                          anima_backlog_span events, anima_out *out)
{
    size_t offset = 0;
    for (uint32_t i = 0; i < draft->poses.count; offset += draft->poses.items[i++].size) {
        const anima_draft_pose *pose = &draft->poses.items[i];
        const anima_pose_head pose_head = {.handle = pose->handle,
                                           .whole = pose->whole,
                                           .age = (uint64_t)(head->tick - pose->tick),
                                           .has_held = pose->held >= 0,
                                           .held = (uint64_t)(pose->tick - pose->held)};
        anima_encode_pose(&draft->encoder, &pose_head,
                          &(anima_out){draft->encodings.bytes + offset, pose->size});
    }
    for (uint32_t i = 0; i < events.count; i++) {
        anima_out_clear(&draft->event);
        write_event(&events.items[i], &draft->event);
        anima_encode_event(&draft->encoder, events.items[i].number, events.items[i].blob->tick,
                           &draft->event);
    }
    anima_encode_message(&draft->encoder, head, out);
}

void anima_draft_finish(anima_draft *draft, const anima_message_head *head,
                        anima_backlog_span events, const anima_out *response, anima_out *out)
{
    anima_out_clear(out);
    if (draft->failed || draft->encodings.failed || draft->gone.failed || draft->held.failed) {
        out->failed = true;
    } else if (draft->binary) {
        finish_binary(draft, head, events, out);
    } else {
        append(out, response);
        finish_json(draft, head, events, out);
    }
}
