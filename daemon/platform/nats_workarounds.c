/* libnats reads a TLS connection on one thread and writes it on others, with no lock between them,
 * which OpenSSL forbids. This adds the lock that libnats 3.11 has. The dynamic linker gives libnats
 * the SSL_ functions below in place of OpenSSL's. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */

#include "daemon/platform/nats_workarounds.h"

#include <nats/version.h>
#include <openssl/ssl.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_bool enabled;
static _Thread_local bool is_exempt;

void anima_nats_enable_workarounds(void)
{
    enabled = true;
}

void anima_nats_exempt_this_thread(void)
{
    is_exempt = true;
}

/* libnats's threads are still running at exit, and may be freeing a connection. So OpenSSL must not
 * clean up then. It takes this option only before its first use. */
__attribute__((constructor)) static void keep_openssl_at_exit(void)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

#if defined __linux__ && NATS_VERSION_NUMBER < 0x030B00

#include <dlfcn.h>
#include <pthread.h>

static union {
    void *address;
    int (*read)(SSL *ssl, void *bytes, int size);
    int (*write)(SSL *ssl, const void *bytes, int size);
    int (*get_error)(const SSL *ssl, int result);
} real_read, real_write, real_get_error;

__attribute__((constructor)) static void find_real_functions(void)
{
    real_read.address = dlsym(RTLD_NEXT, "SSL_read");
    real_write.address = dlsym(RTLD_NEXT, "SSL_write");
    real_get_error.address = dlsym(RTLD_NEXT, "SSL_get_error");
}

/* The cause of this thread's last failed transfer. It is read while the lock is still held, because
 * the other thread's next transfer overwrites it in the SSL object. */
static _Thread_local int saved_error;

/* The socket does not block, since dial.c sets a write deadline. So no thread waits for the network
 * while it holds the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int unlock_after(const SSL *ssl, int result)
{
    saved_error = result < 0 ? real_get_error.get_error(ssl, result) : SSL_ERROR_NONE;
    pthread_mutex_unlock(&lock);
    return result;
}

int SSL_read(SSL *ssl, void *buf, int num)
{
    if (!enabled || is_exempt)
        return real_read.read(ssl, buf, num);
    pthread_mutex_lock(&lock);
    return unlock_after(ssl, real_read.read(ssl, buf, num));
}

int SSL_write(SSL *ssl, const void *buf, int num)
{
    if (!enabled || is_exempt)
        return real_write.write(ssl, buf, num);
    pthread_mutex_lock(&lock);
    return unlock_after(ssl, real_write.write(ssl, buf, num));
}

int SSL_get_error(const SSL *s, int ret_code)
{
    int error = saved_error;
    saved_error = SSL_ERROR_NONE;
    return error != SSL_ERROR_NONE ? error : real_get_error.get_error(s, ret_code);
}

#endif
