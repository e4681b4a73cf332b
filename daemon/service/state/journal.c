#include "daemon/service/state/journal.h"

bool anima_journal_is_on(const anima_journal *journal)
{
    return journal->lines != NULL;
}

static anima_out *begin_line(const anima_journal *journal, const char *method)
{
    anima_out *out = journal->lines;
    anima_out_object(out, NULL);
    anima_out_integer(out, "tick", anima_world_tick(journal->env->world));
    anima_out_text(out, "method", method);
    return out;
}

static void end_line(anima_out *out)
{
    anima_out_end_object(out);
    anima_out_raw(out, "\n", 1);
    out->needs_comma = false;
}

void anima_journal_add(anima_journal *journal, const char *method, const char *const *texts)
{
    if (!journal->lines)
        return;
    anima_out *out = begin_line(journal, method);
    anima_out_object(out, "params");
    for (; *texts; texts += 2)
        if (texts[1])
            anima_out_text(out, texts[0], texts[1]);
    anima_out_end_object(out);
    end_line(out);
}

void anima_journal_write_to(anima_journal *journal, anima_out *lines)
{
    anima_journal_add(journal, ANIMA_SCRIPT_END, (const char *[]){NULL});
    journal->lines = lines;
    if (!lines)
        return;
    anima_out_object(begin_line(journal, ANIMA_SCRIPT_BEGIN), "params");
    anima_out_integer(lines, "version", ANIMA_RECORDING_VERSION);
    anima_out_double(lines, "rate", anima_world_settings(journal->env->world)->rate);
    anima_out_integer(lines, "epoch", (int64_t)journal->env->epoch);
    anima_out_end_object(lines);
    end_line(lines);
}

static void write_play_count(const anima_journal *journal, uint64_t count)
{
    anima_out *out = begin_line(journal, ANIMA_SCRIPT_PLAYS);
    anima_out_object(out, "params");
    anima_out_integer(out, "count", (int64_t)count);
    anima_out_end_object(out);
    end_line(out);
}

void anima_journal_plays(anima_journal *journal, uint64_t count_before)
{
    uint64_t count = anima_world_play_count(journal->env->world);
    if (journal->lines && count != count_before)
        write_play_count(journal, count);
}

void anima_journal_call(anima_journal *journal, const anima_call *call)
{
    /* The host's methods change the world only through further commands, and replaying a speech
     * replays its cues. */
    if (!journal->lines || call->implied || !call->avatar || call->method->immediate ||
        call->context)
        return;
    uint64_t count = anima_world_play_count(call->world);
    if (call->play) /* it was given its id when it was scheduled */
        write_play_count(journal, call->play - 1);
    anima_out *out = begin_line(journal, call->method->name);
    anima_out_value(out, "params", call->args.json);
    if (call->started)
        anima_out_integer(
            out, "id", (int64_t)anima_play_id_for_client(call->modules->play_ids, call->started));
    end_line(out);
    if (call->play)
        write_play_count(journal, count);
}
