#include "daemon/service/state/journal.h"

#include "daemon/service/internal.h"

static anima_out *begin_line(const anima_service *service, const char *method)
{
    anima_out *out = service->journal;
    anima_out_object(out, NULL);
    anima_out_integer(out, "tick", anima_world_tick(service->world));
    anima_out_text(out, "method", method);
    return out;
}

static void end_line(anima_out *out)
{
    anima_out_end_object(out);
    anima_out_raw(out, "\n", 1);
    out->needs_comma = false;
}

void anima_journal_note(anima_service *service, const char *method, const char *const *texts)
{
    if (!service->journal)
        return;
    anima_out *out = begin_line(service, method);
    anima_out_object(out, "params");
    for (; *texts; texts += 2)
        if (texts[1])
            anima_out_text(out, texts[0], texts[1]);
    anima_out_end_object(out);
    end_line(out);
}

void anima_service_keep_journal(anima_service *service, anima_out *lines)
{
    anima_journal_note(service, ANIMA_SCRIPT_END, (const char *[]){NULL});
    service->journal = lines;
    if (!lines)
        return;
    anima_out_object(begin_line(service, ANIMA_SCRIPT_BEGIN), "params");
    anima_out_integer(lines, "version", ANIMA_RECORDING_VERSION);
    anima_out_double(lines, "rate", anima_world_settings(service->world)->rate);
    anima_out_integer(lines, "epoch", (int64_t)service->epoch);
    anima_out_end_object(lines);
    end_line(lines);
}

static void write_play_count(const anima_service *service, uint64_t count)
{
    anima_out *out = begin_line(service, ANIMA_SCRIPT_PLAYS);
    anima_out_object(out, "params");
    anima_out_integer(out, "count", (int64_t)count);
    anima_out_end_object(out);
    end_line(out);
}

void anima_journal_plays(anima_service *service, uint64_t count_before)
{
    uint64_t count = anima_world_play_count(service->world);
    if (service->journal && count != count_before)
        write_play_count(service, count);
}

void anima_journal_call(const anima_call *call)
{
    const anima_service *service = call->service;
    /* The host's rows change the world only by further commands, and a cue follows from its speech.
     */
    if (!service->journal || call->implied || !call->avatar || call->method->immediate ||
        call->context)
        return;
    uint64_t count = anima_world_play_count(call->world);
    if (call->play) /* it was given its id when it was scheduled */
        write_play_count(service, call->play - 1);
    anima_out *out = begin_line(service, call->method->name);
    anima_out_value(out, "params", call->args.json);
    if (call->started)
        anima_out_integer(out, "id", (int64_t)(service->play_base + call->started));
    end_line(out);
    if (call->play)
        write_play_count(service, count);
}

void anima_service_count_plays(anima_service *service, uint64_t count)
{
    anima_world_set_play_count(service->world, count);
    if (count > service->newest_play)
        service->newest_play = count;
}
