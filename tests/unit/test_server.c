// What dprof serve does not use: bodies, no token, and handlers that wait for each other.
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "net/listener.h"
#include "net/server.h"
#include "tests/unit/check.h"

#define HEADERS " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"

static pthread_barrier_t meeting;

static Error *echo(void *context, const HttpRequest *request, HttpResponse *response)
{
    if (strcmp(request->path, "meet") == 0)
        pthread_barrier_wait(&meeting);
    const char *word = http_parameter(request, "word");
    buffer_put_format(&response->body, "%s|%s|", request->path, word ? word : "none");
    buffer_put(&response->body, request->body.data, request->body.size);
    return NULL;
}

static int start(void **state)
{
    Server *server = NULL;
    assert_ok(server_open(&(ServerOptions){"", .largest_body = 8, .handle = echo}, &server));
    assert_ok(server_start(server));
    *state = server;
    return 0;
}

static int stop(void **state)
{
    server_release((Server **)state);
    return 0;
}

static int ask(const Server *server, const char *request)
{
    uint16_t port = (uint16_t)strtoul(strrchr(server_url(server), ':') + 1, NULL, 10);
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(send(fd, request, strlen(request), MSG_NOSIGNAL), strlen(request));
    return fd;
}

// NULL expects the connection to be closed without a reply.
static void assert_reply(int fd, const char *part)
{
    char reply[2048] = "";
    ssize_t size = recv(fd, reply, sizeof reply - 1, MSG_WAITALL);
    close(fd);
    if (part)
        assert_contains(reply, part);
    else
        assert_true(size <= 0);
}

static void paths_and_parameters_are_decoded(void **state)
{
    assert_reply(ask(*state, "GET /a/b%20c?x&word=d+e%26" HEADERS "\r\n"), "\r\na/b c|d e&|");
}

static void bodies_are_capped(void **state)
{
    assert_reply(ask(*state, "POST /" HEADERS "Content-Length: 8\r\n\r\n12345678"), "|12345678");
    assert_reply(ask(*state, "POST /" HEADERS "Content-Length: 9\r\n\r\n"), " 413 ");
#define CHUNKED "POST /" HEADERS "Transfer-Encoding: chunked\r\n\r\n5\r\n12345\r\n"
    assert_reply(ask(*state, CHUNKED "3\r\n678\r\n0\r\n\r\n"), "|12345678");
    assert_reply(ask(*state, CHUNKED "4\r\n6789\r\n0\r\n\r\n"), NULL);
}

static void handlers_block_side_by_side_up_to_the_cap(void **state)
{
    pthread_barrier_init(&meeting, NULL, MOST_CONNECTIONS + 1);
    int waiting[MOST_CONNECTIONS];
    for (size_t i = 0; i < COUNT_OF(waiting); i++)
        waiting[i] = ask(*state, "GET /meet" HEADERS "\r\n");
    assert_reply(ask(*state, ""), NULL);
    pthread_barrier_wait(&meeting);
    for (size_t i = 0; i < COUNT_OF(waiting); i++)
        assert_reply(waiting[i], "meet|");
    pthread_barrier_destroy(&meeting);
}

static void beyond_loopback_any_address_names_the_server(void **state)
{
    const Listener listener = {.host = "builder", .given_name = "alias"};
    assert_true(listener_answers_to(&listener, "192.0.2.1:80"));
    assert_true(listener_answers_to(&listener, "[2001:db8::1]"));
    assert_true(listener_answers_to(&listener, "Builder:80"));
    assert_true(listener_answers_to(&listener, "alias"));
    assert_false(listener_answers_to(&listener, "builder.stranger.test"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(paths_and_parameters_are_decoded, start, stop),
        cmocka_unit_test_setup_teardown(bodies_are_capped, start, stop),
        cmocka_unit_test_setup_teardown(handlers_block_side_by_side_up_to_the_cap, start, stop),
        cmocka_unit_test(beyond_loopback_any_address_names_the_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
