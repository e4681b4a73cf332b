/* The method `avatar.list`. */

#include "daemon/service/rpc/work.h"

enum { LONGEST_PAGE = 100000 };

static const anima_field list_fields[] = {
    {"pattern", &anima_name_type, "Only names that match this, where `*` stands for anything.",
     .fallback = "\"*\""},
    {"limit", &anima_integer_type, "The most to list.", ANIMA_RANGE(1, LONGEST_PAGE),
     .fallback = "10000"},
    {"after", &anima_integer_type, "The `next` of the page before.",
     ANIMA_RANGE(0, ANIMA_MAX_INTEGER)},
    {0},
};

static anima_status on_list(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_directory *directory = call->modules->directory;
    const anima_avatar_walk *saved = anima_call_progress(call);
    anima_avatar_walk walk = saved ? *saved : (anima_avatar_walk){0};
    size_t most = anima_call_most_work(call);
    anima_avatar_page page = {.grant = anima_grant_of(call),
                              .pattern = anima_text(args, "pattern"),
                              .limit = anima_whole(args, "limit"),
                              .is_first = !anima_given(args, "after"),
                              .after = (uint64_t)anima_number(args, "after"),
                              .out = call->out,
                              .most_matches =
                                  most < SIZE_MAX ? most * ANIMA_MATCHES_PER_WORK : most,
                              .walk = &walk};
    if (!directory->ops->list_avatars(directory, &page))
        return anima_no_memory(call->err);
    call->work += page.matches / ANIMA_MATCHES_PER_WORK;
    if (page.unfinished)
        return anima_call_pause(call, &walk, sizeof walk);
    anima_out_integer(call->out, "total",
                      page.has_total ? walk.seen
                                     : directory->ops->count_avatars(directory, page.grant));
    anima_out_double(call->out, "next", page.next);
    return ANIMA_OK;
}

const anima_method anima_avatar_list_methods[] = {
    {"avatar.list", "Lists avatars, oldest first, a page at a time.",
     "`avatars` (`name`, `model`); `total`, the count of all avatars; and `next`, which is null on "
     "the last page. If stored avatars wait for their models, the first page has `dormant` "
     "(`name`, `model`, `reason`). In a cluster, every node lists the avatars of all. Each also "
     "has its `node`, which is null until one takes it over, and the `revision` at which that node "
     "took it. There, dormant avatars come on the page where their age puts them, and count "
     "towards `limit` and `total`; and a page ends early, perhaps empty, once it has passed over "
     "20,000 names that do not match.",
     list_fields, ANIMA_QUERY, .run = on_list},
    {0},
};
