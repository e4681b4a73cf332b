/* Stands where systemd would, since Node has no datagram sockets of this family: binds the path
 * that it is given, prints "listening", and then prints each message on a line. */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

int main(int count, char **arguments)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", count == 2 ? arguments[1] : "");
    int listener = socket(AF_UNIX, SOCK_DGRAM, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0) {
        perror("notify-socket");
        return 1;
    }
    char message[256] = "listening";
    for (ssize_t size = sizeof "listening" - 1; size >= 0;
         size = recv(listener, message, sizeof message, 0)) {
        printf("%.*s\n", (int)size, message);
        fflush(stdout);
    }
    return 1;
}
