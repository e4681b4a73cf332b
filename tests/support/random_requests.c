#include "tests/support/random_requests.h"

#include <inttypes.h>
#include <string.h>

/* JSON is written with ' for ". (x|y) picks one, and $ with a letter stands for something random:
 * see write_blank. A form that is listed twice comes twice as often. */
#define MOTION                                                                                     \
    "('motion':'$m'|'motion':'$m'|'motion':'(clip|mix|nest)'|'motion':'(One|Two)','from':'(flat|"  \
    "solid)')"
#define CHANNEL "'channel':'(grip|grip|own)'"
#define WHICH "('play':$y|'layer':$l)"
#define EASED "(|,'duration':$s,'easing':'(linear|ease-in|ease-out|ease-in-out)')"
#define WORN "'expression':'$e'(|,'weight':$w)(|,'fade':$s)(|,'duration':$s)"
#define CUES                                                                                       \
    "(|,'cues':[{'time':$s,'method':'blink.now'},{'time':$s,'method':'motion.play','params':"      \
    "{" MOTION "}}])"

static const char *const forms[][2] = {
    {"motion.play", MOTION},
    {"motion.play", MOTION ",'loop':$b,'layer':$l(|,'speed':$s)(|,'time':$s)(||,'additive':true)"},
    {"motion.play", MOTION ",'layer':$l,'overlay':$b,'weight':$w,'fade_in':$s,'fade_out':$s,"
                           "'end':'(fade|linger|hold|yield)','priority':'(idle|normal|force)'"},
    {"motion.stop", WHICH "(|,'fade_out':$s)"},
    {"motion.stop", "'fade_out':(0|$s)"},
    {"motion.seek", WHICH ",'time':$s"},
    {"motion.speed", WHICH ",'speed':$s"},
    {"layer.set", "'layer':$l,('weight':(1|$w)(|,'duration':$s)|'idle':(null|'$m'|'mix')|'mask':("
                  "null|['$p','$p']|['$j']))"},
    {"motion.define", "'name':'clip','motion':{'Meta':{'Duration':1$s},'Curves':["
                      "{'Target':'Parameter','Id':'$p','Segments':[0,$v,0,1,$v]},"
                      "{'Target':'Model','Id':'grip','Segments':[0,$w,0,0.5,$w,2,1,$w]}],"
                      "'UserData':[{'Time':$w,'Value':'x'}]}"},
    {"motion.undefine", "'name':'(clip|mix|nest)'"},
    {"blend.define",
     "'name':'(mix|nest)','points':[{" MOTION ",'position':0},{" MOTION ",'position':1}]"},
    {"blend.set", "'name':'(mix|nest)','position':(0|1|$w)"},
    {"param.set", "('values':{'$p':$v}|'parts':{'$P':$w})" EASED},
    {"param.drive", "'source':'(cam|mic)',('values':{'$p':$v}|'joints':{'$j':{'t':[$v,0,1]}}|'"
                    "offset':[$v,1]|'zoom':$v),"
                    "'blend':'(add|multiply|overwrite)','weight':$w,'pin':$b,'smoothing':$s,"
                    "'ttl':(0|$s),'fade':$s,'until_disconnect':$b"},
    {"param.release", "'source':'(cam|mic)'(|,'fade':$s)"},
    {"store.save", "'name':'(x|y)'(|,'ids':['$p'])"},
    {"store.restore", "'name':'(x|y)'" EASED},
    {"store.reset", "'ids':['$p']" EASED},
    {"expression.set", WORN},
    {"expression.(add|toggle)", WORN "(|,'group':'g')"},
    {"expression.clear", "'fade':$s"},
    {"blink.set", "('ids':['$p']|'auto':$b|'mean':$s,'max_deviation':$w|'value':$w|'yield':$b|"
                  "'blend':'(add|multiply)'|'closing':$s,'closed':$s,'opening':$s,'time_scale':3)"},
    {"posture.set", "'enabled':$b"},
    {"look.at", "('x':$w,'y':-$w|'target':[$w,1,$w])"},
    {"look.set", "('enabled':$b|'terms':[{'id':'$p','x':$v,'y':$v,'xy':$v}])"},
    {"lipsync.set", "('level':$w,'gain':$w|'ids':['$p']|'enabled':$b)"},
    {"breath.set", "('enabled':$b|'waves':[{'id':'$p','amplitude':$w,'period':1$s,'offset':$w}])"},
    {"physics.set", "('enabled':(true|$b)|'wind':[$w,$w]|'strength':($w|null)|'gusts':$w|"
                    "'groups':[(|{'id':'hair','strength':$w,'wind':$w})])"},
    {"physics.override",
     "'duration':$s,('strength':$w|'gusts':$w|'groups':[{'id':'hair','wind':$w}])"},
    {"pose.set", "('enabled':$b|'fade_in':$s)"},
    {"avatar.move", "'x':$v,'scale':$w" EASED},
    {"speech.(play|append)",
     "('levels':[$w,$w,$w],'interval':0.3|'visemes':[{'time':$w,'viseme':'oh'}]),'more':$b" CUES},
    {"speech.play", "'levels':[$w,$w],'interval':0.4,'more':$b,'delay':$w,'timeout':0.5" CUES},
    {"channel.watch", CHANNEL ",'threshold':$w"},
    {"channel.define", CHANNEL
     "," MOTION ",'keys':[{'time':0,'value':$w(|,'interpolation':'step')},{'time':$w,'value':$w}]"},
    {"channel.define",
     "'channel':'aim'," MOTION ",'keys':[{'time':0,'value':[$v,0]},{'time':1,'value':[1,$v]}]"},
    {"prop.add", "'prop':'(cup|hat)','t':[$v,1,0](|,'joint':'$j'(|," CHANNEL
                 ",'threshold':$w,'mode':'(edge|sample)'))"},
    {"ik.set", "'bone':'(leftHand|rightFoot)','target':[$w,$w,-$w](|,'pole':(null|[$v,1,$v]))"
               "(|,'weight':$w)(|,'fade':$s)(|,'space':'world')"},
    {"ik.release", "(|'bone':'(leftHand|rightFoot)',)'fade':$s"},
    {"avatar.export", NULL},
    {"blink.now", NULL},
};

typedef struct {
    const request_setting *setting;
    anima_random random;
    anima_out *out;
} form_writer;

static void write_name(form_writer *w, const char *name)
{
    anima_out_format(w->out, "%s", name);
}

static void write_blank(form_writer *w, char kind)
{
    const request_setting *setting = w->setting;
    const anima_model *model = setting->model;
    uint32_t n = anima_random_below(&w->random, 1000), joints = model->rig.joint_count;
    if (kind == 'p' && model->param_count > 0)
        write_name(w, model->params[n % model->param_count].id);
    else if (kind == 'P' && model->part_count > 0)
        write_name(w, model->parts[n % model->part_count].id);
    else if (kind == 'j' && joints > 0)
        write_name(w, model->rig.joints[n % joints].name);
    else if (kind == 'e' && model->expression_count > 0)
        write_name(w, model->expressions[n % model->expression_count].name);
    else if (kind == 'm' && n % 4 == 0 && model->idle)
        write_name(w, model->idle);
    else if (kind == 'm' && model->clip_count > 0)
        write_name(w, model->clips[n % model->clip_count].name);
    else if (kind == 'y' && setting->play_count >= 4)
        anima_out_format(w->out, "%" PRIu64, setting->plays[setting->play_count - 1 - n % 4]);
    else if (kind == 'b')
        write_name(w, n % 2 ? "true" : "false");
    else if (kind == 'l')
        anima_out_format(w->out, "%u", n % 4 % 3);
    else if (kind == 'v')
        anima_out_format(w->out, "%g", n / 50.0 - 10);
    else if (kind == 's' || kind == 'w') /* seconds, and a weight */
        anima_out_format(w->out, "%g", n / (kind == 's' ? 700.0 : 1000.0));
    else
        write_name(w, "0");
}

/* Gives the | or ) that ends this choice. */
static const char *skip_choice(const char *form)
{
    for (int depth = 0; depth > 0 || (*form != '|' && *form != ')'); form++)
        depth += (*form == '(') - (*form == ')');
    return form;
}

static void write_form(form_writer *w, const char *form)
{
    for (; *form && *form != '|' && *form != ')'; form++) {
        if (*form == '$') {
            write_blank(w, *++form);
        } else if (*form == '(') {
            const char *chosen = NULL;
            for (uint32_t count = 1; *form != ')'; form = skip_choice(form + 1))
                chosen = anima_random_below(&w->random, count++) == 0 ? form + 1 : chosen;
            write_form(w, chosen ? chosen : "");
        } else {
            anima_out_raw(w->out, *form == '\'' ? "\"" : form, 1);
        }
    }
}

void random_request_fill(const request_setting *setting, uint64_t seed, const char *form,
                         anima_out *out)
{
    write_form(&(form_writer){setting, {seed}, out}, form);
}

void random_request_write(const request_setting *setting, uint64_t seed, anima_out *out)
{
    form_writer w = {setting, {seed}, out};
    const char *const *form = forms[anima_random_below(&w.random, ANIMA_COUNT(forms))];
    write_form(&w, "{(|||'key':'k$w',)");
    if (anima_random_below(&w.random, 4) == 0)
        anima_out_format(out, "\"at\":%" PRId64 ",",
                         setting->tick + anima_random_below(&w.random, 50));
    write_form(&w, "'method':'");
    write_form(&w, form[0]);
    write_form(&w, form[1] ? "','params':{'avatar':'a'," : "','params':{'avatar':'a'");
    write_form(&w, form[1] ? form[1] : "");
    write_form(&w, "}}");
}
