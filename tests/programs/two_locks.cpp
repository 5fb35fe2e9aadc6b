// Two threads wait for a std::mutex each: use_log for 100 ms and use_db for 300 ms.
#include <mutex>
#include <thread>
#include <unistd.h>

static std::mutex db, log_file;
static volatile int uses;

__attribute__((noinline)) void use_db()
{
    std::lock_guard<std::mutex> guard(db);
    uses = uses + 1;
}

__attribute__((noinline)) void use_log()
{
    std::lock_guard<std::mutex> guard(log_file);
    uses = uses + 1;
}

int main()
{
    db.lock();
    log_file.lock();
    std::thread first(use_db), second(use_log);
    usleep(100000);
    log_file.unlock();
    usleep(200000);
    db.unlock();
    first.join();
    second.join();
}
