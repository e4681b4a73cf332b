/* Reads the groups of parts in a .pose3.json. */
#include "core/import/live2d/readers.h"

#define USUAL_FADE 0.5

typedef struct {
    const anima_parser *in;
    anima_pose_groups pose;
    uint32_t links_left;
    bool is_member[ANIMA_MAX_PARTS];
} pose_file;

static anima_status read_links(pose_file *file, const cJSON *item, anima_pose_member *member)
{
    const anima_parser *in = file->in;
    anima_items links;
    ANIMA_TRY(anima_optional_items(in, item, "Link", &links));
    if (links.count > file->links_left)
        return anima_fail(in->err, ANIMA_LIMIT, "the file has more links than the limit of %d",
                          ANIMA_LIVE2D_MAX_ITEMS);
    file->links_left -= links.count;
    member->links = ANIMA_NEW(in->arena, uint32_t, links.count);
    if (!member->links)
        return anima_no_memory(in->err);
    ANIMA_EACH_ITEM (link, links) {
        anima_status outcome = anima_need_part(in, link, &member->links[member->link_count]);
        member->link_count += outcome == ANIMA_OK;
        ANIMA_TRY(anima_parser_skip_bad(in, outcome, "Link of \"%s\"",
                                        in->model->parts[member->part].id));
    }
    return ANIMA_OK;
}

static anima_status add_member(pose_file *file, const cJSON *item)
{
    const anima_parser *in = file->in;
    anima_pose_member member = {0};
    ANIMA_TRY(anima_need_part(in, anima_json_field(item, "Id"), &member.part));
    if (file->is_member[member.part])
        return anima_fail(in->err, ANIMA_BAD_VALUE, "part \"%s\" is already in a group",
                          in->model->parts[member.part].id);
    ANIMA_TRY(read_links(file, item, &member));
    file->is_member[member.part] = true;
    file->pose.members[file->pose.member_count++] = member;
    return ANIMA_OK;
}

static anima_status add_group(pose_file *file, const cJSON *group, unsigned index)
{
    anima_pose_groups *pose = &file->pose;
    anima_items members;
    ANIMA_TRY(anima_list_items(file->in, group, "a group", ANIMA_MAX_PARTS, &members));
    uint32_t first = pose->member_count;
    ANIMA_EACH_ITEM (item, members)
        ANIMA_TRY(anima_parser_skip_bad(file->in, add_member(file, item), "Groups[%u]", index));
    if (pose->member_count > first)
        pose->group_sizes[pose->group_count++] = pose->member_count - first;
    return ANIMA_OK;
}

anima_status anima_pose3_read(const anima_parser *in, const cJSON *document)
{
    pose_file file = {.in = in, .pose.fade_in = USUAL_FADE, .links_left = ANIMA_LIVE2D_MAX_ITEMS};
    anima_pose_groups *pose = &file.pose;
    anima_items groups;
    ANIMA_TRY(anima_member_items(in, document, "Groups", ANIMA_MAX_PARTS, &groups));
    ANIMA_TRY(anima_optional_number(in, document, "FadeInTime", -ANIMA_MAX_SECONDS,
                                    ANIMA_MAX_SECONDS, &pose->fade_in));
    if (pose->fade_in < 0)
        pose->fade_in = USUAL_FADE;
    pose->members = ANIMA_NEW(in->arena, anima_pose_member, in->model->part_count);
    pose->group_sizes = ANIMA_NEW(in->arena, uint32_t, groups.count);
    if (!pose->members || !pose->group_sizes)
        return anima_no_memory(in->err);
    ANIMA_EACH_ITEM (group, groups)
        ANIMA_TRY(anima_parser_skip_bad(in, add_group(&file, group, groups.index), "Groups[%u]",
                                        groups.index));
    in->model->pose = *pose;
    return ANIMA_OK;
}
