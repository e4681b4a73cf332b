/* Puts the terminal in raw mode, reads keys, and handles its signals. */
#include "clients/cli/terminal.h"

#include "core/base/list.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The second screen, no cursor, and no wrapping; and the reverse. */
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define GIVE_SCREEN "\033[0m\033[?7h\033[?25h\033[?1049l"

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};

/* Atomic, since a signal may land on one of NNG's threads. */
static _Atomic bool must_quit, must_pause, must_redraw;

static struct termios found_mode;
static bool has_keyboard;

static void on_signal(int number)
{
    if (number == SIGWINCH)
        must_redraw = true;
    else if (number == SIGTSTP)
        must_pause = true;
    else
        must_quit = true;
}

static void handle_signals(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < ANIMA_COUNT(SIGNALS); i++)
        sigaction(SIGNALS[i], &action, NULL);
}

bool terminal_is_there(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

void terminal_enter(void)
{
    has_keyboard = tcgetattr(STDIN_FILENO, &found_mode) == 0;
    if (has_keyboard) {
        struct termios mode = found_mode;
        mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        mode.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    }
    handle_signals(on_signal);
    fputs(TAKE_SCREEN, stdout);
}

void terminal_leave(void)
{
    fputs(GIVE_SCREEN, stdout);
    fflush(stdout);
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &found_mode);
    handle_signals(SIG_DFL);
}

terminal_size terminal_measure(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return (terminal_size){80, 24};
    return (terminal_size){size.ws_col, size.ws_row};
}

static terminal_key read_key(void)
{
    static const struct {
        const char *bytes;
        terminal_key key;
    } KEYS[] = {
        {"q", KEY_QUIT},          {"k", KEY_UP},        {"\033[A", KEY_UP},
        {"j", KEY_DOWN},          {"\033[B", KEY_DOWN}, {"b", KEY_PAGE_UP},
        {"\033[5~", KEY_PAGE_UP}, {" ", KEY_PAGE_DOWN}, {"\033[6~", KEY_PAGE_DOWN},
    };
    char typed[64] = {0};
    if (read(STDIN_FILENO, typed, sizeof typed - 1) <= 0)
        return KEY_QUIT;
    for (size_t i = 0; i < ANIMA_COUNT(KEYS); i++)
        if (strstr(typed, KEYS[i].bytes))
            return KEYS[i].key;
    return KEY_NONE;
}

terminal_key terminal_wait(int ms)
{
    struct pollfd keyboard = {.fd = has_keyboard ? STDIN_FILENO : -1, .events = POLLIN};
    bool typed = poll(&keyboard, 1, ms) > 0;
    if (must_quit)
        return KEY_QUIT;
    if (must_pause) {
        must_pause = false;
        terminal_leave();
        raise(SIGTSTP);
        terminal_enter();
        return KEY_REDRAW;
    }
    if (must_redraw) {
        must_redraw = false;
        return KEY_REDRAW;
    }
    return typed ? read_key() : KEY_NONE;
}
